/* PRESENT's layers on four rows. Include a kind of word and a kind of gate first.
 *
 * The S-box is a circuit, so it wants bit i of every nibble in row i. Write a bit's place as three
 * base-4 digits: row, nibble, bit. The cipher's permutation P rotates the digits. P0 exchanges row
 * and bit, and P1 row and nibble; each is its own inverse, and only four swaps of bit groups.
 *
 *   P0 alone readies a block for the circuit.
 *   P0 then P1 is P twice, which also readies it.
 *   P1 then P0 is P.
 */
#ifndef PRESENT_LAYERS_H
#define PRESENT_LAYERS_H

/* Exchanges the row's digit with the digit whose unit is `step` bits. */
INLINE void transpose(wire row[4], int step, uint16_t singles, uint16_t pairs)
{
    UNROLLED for (int i = 0; i < SHARES; i++) {
        swap_bits(&row[0].share[i], &row[1].share[i], step, singles);
        swap_bits(&row[2].share[i], &row[3].share[i], step, singles);
        swap_bits(&row[0].share[i], &row[2].share[i], 2 * step, pairs);
        swap_bits(&row[1].share[i], &row[3].share[i], 2 * step, pairs);
    }
}

INLINE void permute0(wire row[4])
{
    transpose(row, 1, 0x5555, 0x3333);
}

INLINE void permute1(wire row[4])
{
    transpose(row, 4, 0x0f0f, 0x00ff);
}

/* The S-box on every column, in 14 gates. */
STEP void substitute(wire row[4])
{
    masks fresh[4];
    draw_masks(fresh);
    wire middle = gate_xor(row[1], row[2]);
    wire upper = gate_xor(row[3], gate_and(row[2], middle, &fresh[0]));
    wire vote = gate_xor(row[2], gate_and(middle, upper, &fresh[1]));
    wire bit0 = gate_xor(upper, row[0]);
    wire mixed = gate_xor(middle, bit0);
    row[1] = gate_xor(mixed, gate_or(row[0], vote, &fresh[2]));
    wire agree = gate_not(gate_xor(vote, row[0]));
    row[0] = bit0;
    row[3] = gate_xor(row[1], agree);
    row[2] = gate_xor(upper, gate_or(agree, mixed, &fresh[3]));
}

/* Its inverse, in 15. */
STEP void unsubstitute(wire row[4])
{
    masks fresh[4];
    draw_masks(fresh);
    wire upper = gate_xor(row[2], gate_and(row[1], row[3], &fresh[0]));
    wire odd = gate_xor(row[1], row[3]);
    wire parity = gate_xor(row[0], odd);
    row[0] = gate_not(gate_xor(row[0], upper));
    wire choice = gate_xor(row[1], gate_and(odd, row[0], &fresh[1]));
    row[3] = gate_xor(upper, gate_or(parity, choice, &fresh[2]));
    wire common = gate_and(upper, gate_xor(parity, choice), &fresh[3]);
    row[1] = gate_xor(parity, common);
    row[2] = gate_not(gate_xor(choice, common));
}

#endif
