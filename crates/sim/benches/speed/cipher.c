/* AES-128 in CBC mode, a byte at a time, as small firmware writes it: tables, copies and calls. */

#include <avr/pgmspace.h>
#include <stdint.h>
#include <string.h>

enum { BLOCK = 16, ROUNDS = 10 };

static const uint8_t key[BLOCK] PROGMEM = "sixteen byte key";
static uint8_t sbox[256];
static uint8_t round_keys[BLOCK * (ROUNDS + 1)];
uint8_t message[8 * BLOCK];
uint8_t result[BLOCK];

static uint8_t times_two(uint8_t x) { return x << 1 ^ (x & 0x80 ? 0x1b : 0); }

static uint8_t rotate(uint8_t x, uint8_t by) { return x << by | x >> (8 - by); }

/* 3 generates the field, so the inverse of its power i is its power 255 - i. */
static void make_sbox(void) {
    uint8_t powers[256];
    powers[0] = 1;
    for (uint8_t i = 0; i < 255; i++) powers[i + 1] = powers[i] ^ times_two(powers[i]);
    sbox[0] = 0x63;
    for (uint8_t i = 0; i < 255; i++) {
        uint8_t x = powers[255 - i];
        sbox[powers[i]] = x ^ rotate(x, 1) ^ rotate(x, 2) ^ rotate(x, 3) ^ rotate(x, 4) ^ 0x63;
    }
}

static void expand_key(void) {
    uint8_t constant = 1;
    memcpy_P(round_keys, key, BLOCK);
    for (uint8_t *next = round_keys + BLOCK; next < round_keys + sizeof round_keys; next += BLOCK) {
        for (uint8_t i = 0; i < 4; i++) next[i] = next[i - BLOCK] ^ sbox[next[(i + 1) % 4 - 4]];
        next[0] ^= constant;
        constant = times_two(constant);
        for (uint8_t i = 4; i < BLOCK; i++) next[i] = next[i - BLOCK] ^ next[i - 4];
    }
}

static void add_block(uint8_t *state, const uint8_t *other) {
    for (uint8_t i = 0; i < BLOCK; i++) state[i] ^= other[i];
}

static void substitute_and_shift_rows(uint8_t *state) {
    uint8_t moved[BLOCK];
    for (uint8_t i = 0; i < BLOCK; i++) moved[i] = sbox[state[i * 5 & 15]];
    memcpy(state, moved, BLOCK);
}

static void mix_columns(uint8_t *state) {
    for (uint8_t *column = state; column < state + BLOCK; column += 4) {
        uint8_t a = column[0], b = column[1], c = column[2], d = column[3], all = a ^ b ^ c ^ d;
        column[0] = a ^ all ^ times_two(a ^ b);
        column[1] = b ^ all ^ times_two(b ^ c);
        column[2] = c ^ all ^ times_two(c ^ d);
        column[3] = d ^ all ^ times_two(d ^ a);
    }
}

static void encrypt(uint8_t *state) {
    add_block(state, round_keys);
    for (uint8_t round = 1; round <= ROUNDS; round++) {
        substitute_and_shift_rows(state);
        if (round < ROUNDS) mix_columns(state);
        add_block(state, round_keys + round * BLOCK);
    }
}

int main(void) {
    make_sbox();
    for (uint16_t repeat = 0; repeat < REPEATS; repeat++) {
        expand_key();
        for (uint8_t *block = message; block < message + sizeof message; block += BLOCK) {
            add_block(result, block);
            encrypt(result);
            memcpy(block, result, BLOCK);
        }
    }
    __asm__ volatile("break" ::: "memory");
}
