/* An exported variant: the key schedule, then one call's worth of blocks. */

#include "cipher.h"

uint8_t data[16 + 8 * CIPHER_BLOCKS];
static cipher_ctx context;

void work(void) {
    cipher_init(&context, data);
    cipher_encrypt(&context, data + 16, CIPHER_BLOCKS);
}

/* For masked variants. It is no real generator, but it differs from lane to lane as one would. */
uint8_t cipher_random(void) {
    data[0] += data[1];
    return data[1] = (data[1] << 1 | data[1] >> 7) ^ data[0];
}
