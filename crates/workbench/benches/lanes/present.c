/* PRESENT-80 as a textbook has it: a small S-box, and a permutation bit by bit. */

#include <stdint.h>
#include <string.h>

uint8_t data[18];
static const uint8_t sbox[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};

static void next_key(uint8_t *key, uint8_t round) {
    uint8_t old[10];
    memcpy(old, key, sizeof old);
    for (uint8_t i = 0; i < 10; i++) key[i] = old[(i + 2) % 10] >> 3 | old[(i + 3) % 10] << 5;
    key[9] = sbox[key[9] >> 4] << 4 | (key[9] & 15);
    key[2] ^= round >> 1;
    key[1] ^= round << 7;
}

void encrypt(uint8_t *state, uint8_t *key) {
    for (uint8_t round = 1; round < 32; round++) {
        uint8_t moved[8] = {0};
        for (uint8_t i = 0; i < 8; i++) {
            uint8_t byte = state[i] ^ key[i + 2];
            byte = sbox[byte >> 4] << 4 | sbox[byte & 15];
            for (uint8_t bit = 0; bit < 8; bit++, byte >>= 1) {
                uint8_t to = 16 * (bit % 4) + 2 * i + bit / 4;
#ifdef BRANCHES
                if (byte & 1) moved[to / 8] |= 1 << to % 8;
#else
                moved[to / 8] |= (byte & 1) << to % 8;
#endif
            }
        }
        memcpy(state, moved, sizeof moved);
        next_key(key, round);
    }
    for (uint8_t i = 0; i < 8; i++) state[i] ^= key[i + 2];
}

void work(void) { encrypt(data + 10, data); }
