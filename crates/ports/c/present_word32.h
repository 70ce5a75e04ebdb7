/* A word as 32 bits: the same 16-bit row of two blocks. Row 0 is a block's least significant. */
#ifndef PRESENT_WORD32_H
#define PRESENT_WORD32_H

#include "present_common.h"

typedef uint32_t word;

/* Exchanges the bits of `high` under `mask` with those `distance` places further up in `low`. */
INLINE void swap_bits(word *low, word *high, int distance, uint16_t mask)
{
    word differing = ((*low >> distance) ^ *high) & (mask * 0x10001u);
    *high ^= differing;
    *low ^= differing << distance;
}

/* Turns two halves of a block, side by side, into two rows, and back. */
INLINE void swap_halves(word *low, word *high)
{
    word differing = (*low >> 16) ^ (*high & 0xffff);
    *high ^= differing;
    *low ^= differing << 16;
}

INLINE void blocks_to_rows(word row[4], const uint64_t block[2])
{
    row[0] = (word)block[0];
    row[1] = (word)block[1];
    row[2] = (word)(block[0] >> 32);
    row[3] = (word)(block[1] >> 32);
    swap_halves(&row[0], &row[1]);
    swap_halves(&row[2], &row[3]);
}

INLINE void rows_to_blocks(uint64_t block[2], word row[4])
{
    swap_halves(&row[0], &row[1]);
    swap_halves(&row[2], &row[3]);
    block[0] = (uint64_t)row[2] << 32 | row[0];
    block[1] = (uint64_t)row[3] << 32 | row[1];
}

/* A word from one 32-bit value, repeated to fill it. */
INLINE word repeat_word(const uint32_t *value)
{
    return *value;
}

/* A word from as many 32-bit values as fill it. */
INLINE word load_word(const uint32_t *values)
{
    return *values;
}

/* Hides where a value came from, so that the compiler cannot regroup the sums that it is in. */
INLINE word opaque(word value)
{
#ifdef __GNUC__
    __asm__("" : "+r"(value));
    return value;
#else
    volatile word hidden = value;
    return hidden;
#endif
}

#endif
