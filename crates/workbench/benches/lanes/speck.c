/* Speck64/128 (Beaulieu et al., 2013): additions and rotations of 32-bit words. */

#include <stdint.h>

uint32_t data[6];

static void mix(uint32_t *x, uint32_t *y, uint32_t key) {
    *x = ((*x >> 8 | *x << 24) + *y) ^ key;
    *y = (*y << 3 | *y >> 29) ^ *x;
}

void work(void) {
    uint32_t key = data[0], schedule[3] = {data[1], data[2], data[3]};
    for (uint8_t round = 0; round < 27; round++) {
        mix(&data[4], &data[5], key);
        mix(&schedule[round % 3], &key, round);
    }
}
