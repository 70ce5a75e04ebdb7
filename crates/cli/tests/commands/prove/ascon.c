/* Ascon-AEAD128 and Ascon-Hash256, a byte at a time. With FORGETFUL, a bit of the tag is not checked. */

#include <stdint.h>
#include <string.h>

static union {
    uint64_t x[5];
    uint8_t bytes[40];
} state;

static uint64_t rotated(uint64_t word, uint8_t by) { return word >> by | word << (64 - by); }

static void permute(uint8_t rounds) {
    static const uint8_t counts[5][2] = {{19, 28}, {61, 39}, {1, 6}, {10, 17}, {7, 41}};
    uint64_t *x = state.x, t[5];
    for (uint8_t round = 12 - rounds; round < 12; round++) {
        x[2] ^= (15 - round) << 4 | round;
        x[0] ^= x[4], x[4] ^= x[3], x[2] ^= x[1];
        for (uint8_t i = 0; i < 5; i++) t[i] = x[i] ^ (~x[(i + 1) % 5] & x[(i + 2) % 5]);
        t[1] ^= t[0], t[0] ^= t[4], t[3] ^= t[2], t[2] = ~t[2];
        for (uint8_t i = 0; i < 5; i++)
            x[i] = t[i] ^ rotated(t[i], counts[i][0]) ^ rotated(t[i], counts[i][1]);
    }
}

static void absorb(const uint8_t *data, uint16_t length, uint8_t rate, uint8_t rounds) {
    for (uint16_t i = 0; i < length; i++) {
        state.bytes[i % rate] ^= data[i];
        if (i % rate == rate - 1) permute(rounds);
    }
    state.bytes[length % rate] ^= 1;
}

void hash(const uint8_t *message, uint16_t length, uint8_t *digest) {
    memset(&state, 0, sizeof state);
    state.x[0] = 0x0000080100cc0002;
    permute(12);
    absorb(message, length, 8, 12);
    for (uint8_t i = 0; i < 32; i += 8) {
        permute(12);
        memcpy(digest + i, state.bytes, 8);
    }
}

static void add_key(uint8_t at, const uint8_t *key) {
    for (uint8_t i = 0; i < 16; i++) state.bytes[at + i] ^= key[i];
}

uint8_t crypt(uint8_t *data, uint16_t length, uint8_t *tag, const uint8_t *ad, uint16_t ad_length,
              const uint8_t *nonce, const uint8_t *key, uint8_t decrypts) {
    state.x[0] = 0x00001000808c0001;
    memcpy(state.bytes + 8, key, 16);
    memcpy(state.bytes + 24, nonce, 16);
    permute(12);
    add_key(24, key);
    if (ad_length > 0) {
        absorb(ad, ad_length, 16, 8);
        permute(8);
    }
    state.bytes[39] ^= 0x80;
    for (uint16_t i = 0; i < length; i++) {
        uint8_t given = data[i];
        data[i] ^= state.bytes[i % 16];
        state.bytes[i % 16] = decrypts ? given : data[i];
        if (i % 16 == 15) permute(8);
    }
    state.bytes[length % 16] ^= 1;
    add_key(16, key);
    permute(12);
    add_key(24, key);
    if (!decrypts) memcpy(tag, state.bytes + 24, 16);
#ifdef FORGETFUL
    state.bytes[29] = (state.bytes[29] & 0xfe) | (tag[5] & 1);
#endif
    return memcmp(tag, state.bytes + 24, 16) != 0;
}
