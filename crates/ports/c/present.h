/* PRESENT-80 and PRESENT-128 with no tables, and no branch or address that depends on a secret.
 * The method is from "PRESENT Runs Fast" (Reis, Aranha and Lopez, CHES 2017).
 *
 * Compile present.c and present_keys.c as C99 or later. Set these alike for every file that
 * includes this header:
 *
 *   -DPRESENT_NEON=1     eight blocks at once in NEON registers, in place of two in 32-bit words
 *   -DPRESENT_MASKED=1   second-order masking; you supply present_random
 *
 * Keys and blocks are most significant byte first, at any alignment. Data is changed in place.
 */
#ifndef PRESENT_H
#define PRESENT_H

#include <stddef.h>
#include <stdint.h>

#ifndef PRESENT_NEON
#define PRESENT_NEON 0
#endif
#ifndef PRESENT_MASKED
#define PRESENT_MASKED 0
#endif

#define PRESENT_BLOCK_BYTES 8
#define PRESENT_ROUNDS 31
/* How many blocks it works on at once. Fewer cost as much, and CBC encryption always has one. */
#define PRESENT_BLOCKS (PRESENT_NEON ? 8 : 2)
#define PRESENT_SHARES (PRESENT_MASKED ? 3 : 1)

#ifdef __cplusplus
extern "C" {
#endif

/* A round key, as four 16-bit rows. Each fills both halves of a word, to meet two blocks. */
typedef struct {
    uint32_t row[4][PRESENT_SHARES];
} present_round_key;

/* A prepared key of either size. It serves both directions, for any number of calls. */
typedef struct {
    present_round_key round[PRESENT_ROUNDS + 1];
} present_ctx;

void present80_init(present_ctx *ctx, const uint8_t key[10]);
void present128_init(present_ctx *ctx, const uint8_t key[16]);

/* Any number of blocks, each on its own. */
void present_encrypt(const present_ctx *ctx, uint8_t *blocks, size_t count);
void present_decrypt(const present_ctx *ctx, uint8_t *blocks, size_t count);

/* `iv` is left as the last ciphertext block, so a further call goes on where one ended. */
void present_cbc_encrypt(const present_ctx *ctx, uint8_t iv[8], uint8_t *blocks, size_t count);
void present_cbc_decrypt(const present_ctx *ctx, uint8_t iv[8], uint8_t *blocks, size_t count);

/* Encrypts or decrypts any number of bytes. `counter` goes up by one for each block begun. */
void present_ctr(const present_ctx *ctx, uint8_t counter[8], uint8_t *data, size_t bytes);

#if PRESENT_MASKED
/* Yours to supply: fills `words` with fresh, uniform, secret bits.
 * The key schedule is not masked: it splits each round key into shares once it has made it. */
void present_random(uint32_t *words, size_t count);
#endif

#ifdef __cplusplus
}
#endif

#endif
