/* Calls every function of an export with the prefix `cipher`, each on its own copy of the data.
   The first calls are those of the c-call scenario. All keys and data depend on `seed`.
   With INTERRUPTS, a timer interrupts it every few instructions and writes on the stack. */

#ifdef INTERRUPTS
#include <avr/interrupt.h>
#endif

#include "cipher.h"

typedef uintptr_t word;
extern void *volatile probed;
int probe(word, word, word, word, word, word, word);

#define SEVEN(a, b, c, d, e, f, g, ...) (word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f), (word)(g)
#define CALL(function, ...) (probed = function, probe(SEVEN(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)))

volatile uint8_t seed;
volatile uint16_t interrupts;
uint8_t key[32];

#ifdef INTERRUPTS
ISR(TIMER0_COMPA_vect) { interrupts++; }
#endif

#if defined(CIPHER_BLOCK_BYTES)
#define COUNT (2 * CIPHER_BLOCKS + 1)

struct {
    uint8_t chain[CIPHER_BLOCK_BYTES], data[CIPHER_BLOCK_BYTES * COUNT], after[2];
} runs[7];

static void call_each(void) {
    static cipher_ctx ctx, other_ctx;
    for (uint8_t i = 0; i < CIPHER_BLOCK_BYTES; i++) runs[2].chain[i] = 0xff;
    CALL(cipher_init, &ctx, key);
    for (uint8_t i = 0; i < sizeof key; i++) key[i] = 0;
    CALL(cipher_encrypt, &ctx, runs[0].data, CIPHER_BLOCKS);
    CALL(cipher_init, &other_ctx, key);
    CALL(cipher_wipe, &other_ctx);

    CALL(cipher_encrypt, &ctx, runs[1].data, COUNT);
    CALL(cipher_ctr, &ctx, runs[2].chain, runs[2].data, sizeof runs[2].data - 3);
    CALL(cipher_cbc_encrypt, &ctx, runs[3].chain, runs[3].data, COUNT);
    CALL(cipher_encrypt, &ctx, runs[4].data, 0);
    CALL(cipher_ctr, &ctx, runs[4].chain, runs[4].data, 0);
    CALL(cipher_cbc_encrypt, &ctx, runs[4].chain, runs[4].data, 0);
#if CIPHER_HAS_DECRYPT
    CALL(cipher_cbc_decrypt, &ctx, runs[4].chain, runs[4].data, 0);
    CALL(cipher_decrypt, &ctx, runs[5].data, COUNT);
    CALL(cipher_cbc_decrypt, &ctx, runs[6].chain, runs[6].data, COUNT);
#endif
    CALL(cipher_wipe, &ctx);
}
#else
/* The longest is over 255 bytes. */
struct {
    uint8_t first[64], second[300], third[40], outputs[3][32];
} runs[1];

static void call_each(void) {
    uint8_t *first = runs->first, *second = runs->second, (*outputs)[32] = runs->outputs;
#if defined(CIPHER_DIGEST_BYTES)
    static cipher_ctx ctx;
    CALL(cipher_init, &ctx);
    CALL(cipher_update, &ctx, first, 64);
    CALL(cipher_final, &ctx, outputs[0]);
    CALL(cipher_init, &ctx);
    CALL(cipher_update, &ctx, second, 7);
    CALL(cipher_update, &ctx, second + 7, 0);
    CALL(cipher_update, &ctx, second + 7, 263);
    CALL(cipher_update, &ctx, second + 270, 30);
    CALL(cipher_final, &ctx, outputs[1]);
    CALL(cipher_init, &ctx);
    CALL(cipher_final, &ctx, outputs[2]);
    CALL(cipher_wipe, &ctx);
#elif defined(CIPHER_TAG_BYTES)
    uint8_t *nonce = outputs[2], *third = runs->third;
    CALL(cipher_encrypt, first, 64, outputs[0], 0, 0, nonce, key);
    CALL(cipher_encrypt, second, 299, outputs[1], first, 19, nonce, key);
    outputs[0][16] = CALL(cipher_decrypt, second, 299, outputs[1], first, 19, nonce, key) == 0;
    outputs[0][17] = CALL(cipher_decrypt, third, 39, outputs[1], second, 260, nonce, key) == -1;
#else
    CALL(cipher_xor, first, 64, outputs[2], 0, 0, key);
    CALL(cipher_xor, second, 299, outputs[2], 0x0102, 0xfffe, key);
    CALL(cipher_xor, runs->third, 0, outputs[2], 0, 0, key);
#endif
}
#endif

int main(void) {
    for (uint16_t i = 0; i < sizeof runs; i++) ((uint8_t *)runs)[i] = 3 * i + seed;
    for (uint8_t i = 0; i < sizeof key; i++) key[i] = 7 * i + 1 + seed;
#ifdef INTERRUPTS
    OCR0A = 96;
    TCCR0A = 1 << WGM01;
    TCCR0B = 1 << CS00;
    TIMSK0 = 1 << OCIE0A;
    sei();
#endif
    call_each();
    return 0;
}
