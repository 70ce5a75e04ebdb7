/* The key schedules. They are the same in every form: on 32-bit words, and in the clear. */
#include "present_word32.h"
#include "present_plain.h"
#include "present_layers.h"

/* The S-box on the nibbles of `value` whose lowest bits are in `lowest`. */
INLINE uint32_t substitute_nibbles(uint32_t value, uint32_t lowest)
{
    wire row[4];
    UNROLLED for (int i = 0; i < 4; i++)
        row[i].share[0] = value >> i;
    substitute(row);
    value &= ~(lowest * 0xf);
    UNROLLED for (int i = 0; i < 4; i++)
        value |= (row[i].share[0] & lowest) << i;
    return value;
}

/* Stores the key that is added after `rounds_done` rounds. */
static void store_round_key(present_round_key *key, uint32_t rounds_done, uint32_t top,
                            uint32_t next)
{
    wire row[4] = {{{next}}, {{next}}, {{top}}, {{top}}};
    swap_halves(&row[0].share[0], &row[1].share[0]);
    swap_halves(&row[2].share[0], &row[3].share[0]);
    /* In the middle of a pair of rounds the state is one P ahead, so the key must be too. */
    if (rounds_done % 2 == 1 && rounds_done != PRESENT_ROUNDS) {
        permute1(row);
        permute0(row);
    }
#if PRESENT_MASKED
    uint32_t fresh[8];
    present_random(fresh, 8);
    UNROLLED for (int i = 0; i < 4; i++) {
        row[i].share[0] = opaque(row[i].share[0] ^ fresh[i]) ^ fresh[i + 4];
        key->row[i][1] = fresh[i];
        key->row[i][2] = fresh[i + 4];
    }
#endif
    UNROLLED for (int i = 0; i < 4; i++)
        key->row[i][0] = row[i].share[0];
}

void present80_init(present_ctx *ctx, const uint8_t key[10])
{
    /* Bits 79..48, 47..16 and 15..0 of the key register. */
    uint32_t top = read32(key), next = read32(key + 4), rest = (uint32_t)key[8] << 8 | key[9];
    for (uint32_t round = 0;;) {
        store_round_key(&ctx->round[round], round, top, next);
        if (++round > PRESENT_ROUNDS)
            return;
        /* Left by 61 is right by 19. The counter goes to bits 19..15. */
        uint32_t wrapped = next << 29 | rest << 13 | top >> 19;
        rest = (next >> 3 ^ round << 15) & 0xffff;
        next = (top << 13 | next >> 19) ^ round >> 1;
        top = substitute_nibbles(wrapped, 0x10000000);
    }
}

void present128_init(present_ctx *ctx, const uint8_t key[16])
{
    /* Bits 127..96, 95..64, 63..32 and 31..0 of the key register. */
    uint32_t top = read32(key), next = read32(key + 4);
    uint32_t third = read32(key + 8), last = read32(key + 12);
    for (uint32_t round = 0;;) {
        store_round_key(&ctx->round[round], round, top, next);
        if (++round > PRESENT_ROUNDS)
            return;
        /* Left by 61 is left by 64, then right by 3. The counter goes to bits 66..62. */
        uint32_t new_top = next << 29 | third >> 3, new_next = third << 29 | last >> 3;
        third = (last << 29 | top >> 3) ^ round << 30;
        last = top << 29 | next >> 3;
        next = new_next ^ round >> 2;
        top = substitute_nibbles(new_top, 0x11000000);
    }
}
