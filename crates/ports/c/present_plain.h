/* Gates on words in the clear. Include a kind of word first.
 * present_masked.h has the same operations on shares. */
#ifndef PRESENT_PLAIN_H
#define PRESENT_PLAIN_H

#define SHARES 1
/* Every step is inlined, so that the state stays in registers. */
#define STEP INLINE

/* What a gate takes and gives. */
typedef struct {
    word share[SHARES];
} wire;

/* The random bits that one nonlinear step uses up: here, none. */
typedef char masks;

INLINE void draw_masks(masks fresh[4])
{
    (void)fresh;
}

INLINE wire split(word value, masks *fresh)
{
    (void)fresh;
    return (wire){{value}};
}

INLINE word join(wire a)
{
    return a.share[0];
}

INLINE wire gate_xor(wire a, wire b)
{
    return (wire){{a.share[0] ^ b.share[0]}};
}

INLINE wire gate_not(wire a)
{
    return (wire){{~a.share[0]}};
}

INLINE wire gate_and(wire a, wire b, masks *fresh)
{
    (void)fresh;
    return (wire){{a.share[0] & b.share[0]}};
}

INLINE wire gate_or(wire a, wire b, masks *fresh)
{
    (void)fresh;
    return (wire){{a.share[0] | b.share[0]}};
}

#endif
