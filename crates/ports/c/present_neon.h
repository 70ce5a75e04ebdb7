/* A word as a NEON register: the same 16-bit row of eight blocks.
 * It has the operations of present_word32.h, which describes them. */
#ifndef PRESENT_NEON_H
#define PRESENT_NEON_H

#if !defined(__ARM_NEON) || !defined(__GNUC__) || defined(__ARM_BIG_ENDIAN)
#error "PRESENT_NEON needs GCC or Clang, and a little-endian target with NEON enabled"
#endif

#include <arm_neon.h>

#include "present_common.h"

typedef uint16x8_t word;

INLINE void swap_bits(word *low, word *high, int distance, uint16_t mask)
{
    if (distance == 8) {
        /* Whole bytes change places in one instruction. */
        uint8x16x2_t bytes = vtrnq_u8(vreinterpretq_u8_u16(*low), vreinterpretq_u8_u16(*high));
        *low = vreinterpretq_u16_u8(bytes.val[0]);
        *high = vreinterpretq_u16_u8(bytes.val[1]);
    } else {
        word down = *low >> distance, up = *high << distance;
        *high = vbslq_u16(vdupq_n_u16(mask), down, *high);
        *low = vbslq_u16(vdupq_n_u16(mask), *low, up);
    }
}

/* Unzipping twice leaves every fourth 16-bit lane in the same register. */
INLINE void blocks_to_rows(word row[4], const uint64_t block[8])
{
    UNROLLED for (int i = 0; i < 4; i++)
        row[i] = vreinterpretq_u16_u64(vld1q_u64(block + 2 * i));
    uint16x8x2_t first = vuzpq_u16(row[0], row[1]), last = vuzpq_u16(row[2], row[3]);
    UNROLLED for (int i = 0; i < 2; i++) {
        uint16x8x2_t rows = vuzpq_u16(first.val[i], last.val[i]);
        row[i] = rows.val[0];
        row[i + 2] = rows.val[1];
    }
}

INLINE void rows_to_blocks(uint64_t block[8], word row[4])
{
    uint16x8x2_t even = vzipq_u16(row[0], row[2]), odd = vzipq_u16(row[1], row[3]);
    UNROLLED for (int i = 0; i < 2; i++) {
        uint16x8x2_t blocks = vzipq_u16(even.val[i], odd.val[i]);
        vst1q_u64(block + 4 * i, vreinterpretq_u64_u16(blocks.val[0]));
        vst1q_u64(block + 4 * i + 2, vreinterpretq_u64_u16(blocks.val[1]));
    }
}

INLINE word repeat_word(const uint32_t *value)
{
    return vreinterpretq_u16_u32(vld1q_dup_u32(value));
}

INLINE word load_word(const uint32_t *values)
{
    return vreinterpretq_u16_u32(vld1q_u32(values));
}

INLINE word opaque(word value)
{
    __asm__("" : "+w"(value));
    return value;
}

#endif
