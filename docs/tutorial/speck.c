/* Speck64/96 encryption, with the key schedule worked out on the way. */

#include <stdint.h>

static uint32_t rotate_right(uint32_t word, uint8_t bits)
{
    return word >> bits | word << (32 - bits);
}

static void speck_round(uint32_t *x, uint32_t *y, uint32_t key)
{
    *x = (rotate_right(*x, 8) + *y) ^ key;
    *y = rotate_right(*y, 29) ^ *x;
}

/* Both operands have their least significant word first. */
void speck_encrypt(uint32_t block[2], const uint32_t key[3])
{
    uint32_t round_key = key[0], later[2] = {key[1], key[2]};
    for (uint8_t round = 0; round < 26; round++) {
        speck_round(&block[1], &block[0], round_key);
        speck_round(&later[round % 2], &round_key, round);
    }
}

uint32_t message[2], secret[3];

int main(void)
{
    speck_encrypt(message, secret);
    return 0;
}
