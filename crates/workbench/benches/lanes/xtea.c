/* XTEA (Needham and Wheeler, 1997) on its own output, at 11,000 cycles a block. */

#include <stdint.h>

uint32_t data[6];

void encrypt(uint32_t *block, const uint32_t *key) {
    uint32_t left = block[0], right = block[1];
    for (uint16_t count = 0; count < BLOCKS; count++) {
        uint32_t sum = 0;
        for (uint8_t round = 0; round < 32; round++) {
            left += ((right << 4 ^ right >> 5) + right) ^ (sum + key[sum & 3]);
            sum += 0x9e3779b9;
            right += ((left << 4 ^ left >> 5) + left) ^ (sum + key[sum >> 11 & 3]);
        }
    }
    block[0] = left;
    block[1] = right;
}

void work(void) { encrypt(data, data + 2); }
