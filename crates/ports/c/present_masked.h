/* Gates on three shares whose XOR is the value, so that no two words say anything about it.
 * Include a kind of word first.
 *
 * That holds for the values in this source. A compiler may still put two shares through one
 * register or bus in turn, which can leak: measure on your own chip before you rely on it. */
#ifndef PRESENT_MASKED_H
#define PRESENT_MASKED_H

#define SHARES 3
/* Steps that draw masks are large, and the state is in memory anyway, so each is a function. */
#define STEP OUT_OF_LINE

typedef struct {
    word share[SHARES];
} wire;

/* The random bits that one nonlinear step uses up: two words for each pair of shares. */
enum { MASK_WORDS = 6, VALUES_PER_WORD = sizeof(word) / sizeof(uint32_t) };
typedef uint32_t masks[MASK_WORDS * VALUES_PER_WORD];

INLINE void draw_masks(masks fresh[4])
{
    present_random((uint32_t *)fresh, 4 * MASK_WORDS * VALUES_PER_WORD);
}

INLINE word mask_at(masks *fresh, int index)
{
    return load_word(*fresh + index * VALUES_PER_WORD);
}

/* One step of a sum whose order matters: regrouped, it could unmask a value on the way. */
INLINE word add(word sum, word term)
{
    return opaque(sum ^ term);
}

INLINE wire split(word value, masks *fresh)
{
    word first = mask_at(fresh, 0), second = mask_at(fresh, 1);
    return (wire){{add(add(value, first), second), first, second}};
}

INLINE word join(wire a)
{
    return add(add(a.share[0], a.share[1]), a.share[2]);
}

INLINE wire gate_xor(wire a, wire b)
{
    return (wire){{a.share[0] ^ b.share[0], a.share[1] ^ b.share[1], a.share[2] ^ b.share[2]}};
}

INLINE wire gate_not(wire a)
{
    return (wire){{~a.share[0], a.share[1], a.share[2]}};
}

/* The multiplication of Ishai, Sahai and Wagner. It needs operands that are shared independently,
 * and the S-box's come from the same inputs, so `b` is refreshed first. */
INLINE wire gate_and(wire a, wire b, masks *fresh)
{
    int used = 0;
    UNROLLED for (int i = 0; i < SHARES; i++) {
        UNROLLED for (int j = i + 1; j < SHARES; j++) {
            word mask = mask_at(fresh, used++);
            b.share[i] = add(b.share[i], mask);
            b.share[j] = add(b.share[j], mask);
        }
    }
    wire product;
    UNROLLED for (int i = 0; i < SHARES; i++)
        product.share[i] = a.share[i] & b.share[i];
    UNROLLED for (int i = 0; i < SHARES; i++) {
        UNROLLED for (int j = i + 1; j < SHARES; j++) {
            word mask = mask_at(fresh, used++);
            product.share[i] = add(product.share[i], mask);
            word cross = add(add(mask, a.share[i] & b.share[j]), a.share[j] & b.share[i]);
            product.share[j] = add(product.share[j], cross);
        }
    }
    return product;
}

/* a | b is a ^ (~a & b). */
INLINE wire gate_or(wire a, wire b, masks *fresh)
{
    return gate_xor(a, gate_and(gate_not(a), b, fresh));
}

#endif
