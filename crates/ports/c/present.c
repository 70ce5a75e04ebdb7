/* The rounds, on a group of PRESENT_BLOCKS blocks, and the modes of operation. */
#include "present.h"

#if PRESENT_NEON
#include "present_neon.h"
#else
#include "present_word32.h"
#endif

#if PRESENT_MASKED
#include "present_masked.h"
#else
#include "present_plain.h"
#endif

#include "present_layers.h"

INLINE void add_key(wire row[4], const present_round_key *key)
{
    UNROLLED for (int i = 0; i < 4; i++) {
        UNROLLED for (int j = 0; j < SHARES; j++)
            row[i].share[j] ^= repeat_word(&key->row[i][j]);
    }
}

STEP void load_state(wire row[4], const uint64_t group[PRESENT_BLOCKS])
{
    word clear[4];
    masks fresh[4];
    draw_masks(fresh);
    blocks_to_rows(clear, group);
    UNROLLED for (int i = 0; i < 4; i++)
        row[i] = split(clear[i], &fresh[i]);
}

STEP void store_state(uint64_t group[PRESENT_BLOCKS], const wire row[4])
{
    word clear[4];
    UNROLLED for (int i = 0; i < 4; i++)
        clear[i] = join(row[i]);
    rows_to_blocks(group, clear);
}

/* Two rounds need P twice, which is P0 before the first S-box layer and P1 before the second.
 * The 31st round has no partner, so it takes a whole P. */
OUT_OF_LINE void encrypt_group(const present_ctx *ctx, uint64_t group[PRESENT_BLOCKS])
{
    const present_round_key *key = ctx->round;
    wire row[4];
    load_state(row, group);
    do {
        add_key(row, key++);
        permute0(row);
        substitute(row);
        permute1(row);
        add_key(row, key++);
        substitute(row);
    } while (key != &ctx->round[PRESENT_ROUNDS - 1]);
    add_key(row, key++);
    permute1(row);
    permute0(row);
    substitute(row);
    add_key(row, key);
    store_state(group, row);
}

OUT_OF_LINE void decrypt_group(const present_ctx *ctx, uint64_t group[PRESENT_BLOCKS])
{
    const present_round_key *key = &ctx->round[PRESENT_ROUNDS];
    wire row[4];
    load_state(row, group);
    add_key(row, key);
    unsubstitute(row);
    permute0(row);
    permute1(row);
    add_key(row, --key);
    do {
        unsubstitute(row);
        add_key(row, --key);
        permute1(row);
        unsubstitute(row);
        permute0(row);
        add_key(row, --key);
    } while (key != ctx->round);
    store_state(group, row);
}

/* Fills a group from up to `count` blocks, and the rest with zeros. Returns how many it read. */
static size_t read_group(uint64_t group[PRESENT_BLOCKS], const uint8_t *blocks, size_t count)
{
    for (size_t i = 0; i < PRESENT_BLOCKS; i++)
        group[i] = i < count ? read64(blocks + i * PRESENT_BLOCK_BYTES) : 0;
    return count < PRESENT_BLOCKS ? count : PRESENT_BLOCKS;
}

INLINE void each_block(const present_ctx *ctx, uint8_t *blocks, size_t count,
                       void (*cipher)(const present_ctx *, uint64_t *))
{
    while (count > 0) {
        uint64_t group[PRESENT_BLOCKS];
        size_t filled = read_group(group, blocks, count);
        cipher(ctx, group);
        for (size_t i = 0; i < filled; i++, blocks += PRESENT_BLOCK_BYTES)
            write64(blocks, group[i]);
        count -= filled;
    }
}

void present_encrypt(const present_ctx *ctx, uint8_t *blocks, size_t count)
{
    each_block(ctx, blocks, count, encrypt_group);
}

void present_decrypt(const present_ctx *ctx, uint8_t *blocks, size_t count)
{
    each_block(ctx, blocks, count, decrypt_group);
}

void present_cbc_encrypt(const present_ctx *ctx, uint8_t iv[8], uint8_t *blocks, size_t count)
{
    /* Each block waits for the one before, so only the group's first place does useful work. */
    uint64_t group[PRESENT_BLOCKS];
    read_group(group, iv, 1);
    for (; count > 0; count--, blocks += PRESENT_BLOCK_BYTES) {
        group[0] ^= read64(blocks);
        encrypt_group(ctx, group);
        write64(blocks, group[0]);
    }
    write64(iv, group[0]);
}

void present_cbc_decrypt(const present_ctx *ctx, uint8_t iv[8], uint8_t *blocks, size_t count)
{
    uint64_t previous = read64(iv);
    while (count > 0) {
        uint64_t group[PRESENT_BLOCKS];
        size_t filled = read_group(group, blocks, count);
        decrypt_group(ctx, group);
        for (size_t i = 0; i < filled; i++, blocks += PRESENT_BLOCK_BYTES) {
            uint64_t ciphertext = read64(blocks);
            write64(blocks, group[i] ^ previous);
            previous = ciphertext;
        }
        count -= filled;
    }
    write64(iv, previous);
}

void present_ctr(const present_ctx *ctx, uint8_t counter[8], uint8_t *data, size_t bytes)
{
    uint64_t next = read64(counter);
    write64(counter, next + bytes / PRESENT_BLOCK_BYTES + (bytes % PRESENT_BLOCK_BYTES != 0));
    while (bytes > 0) {
        uint64_t stream[PRESENT_BLOCKS];
        for (size_t i = 0; i < PRESENT_BLOCKS; i++)
            stream[i] = next++;
        encrypt_group(ctx, stream);
        for (size_t i = 0; i < PRESENT_BLOCKS; i++) {
            if (bytes < PRESENT_BLOCK_BYTES) {
                for (uint64_t rest = stream[i]; bytes > 0; bytes--, rest <<= 8)
                    *data++ ^= (uint8_t)(rest >> 56);
                return;
            }
            write64(data, read64(data) ^ stream[i]);
            data += PRESENT_BLOCK_BYTES;
            bytes -= PRESENT_BLOCK_BYTES;
        }
    }
}
