/* An exported variant: the key schedule, then one call's worth of blocks. */

#include "cipher.h"

uint8_t data[16 + 8 * CIPHER_BLOCKS];
static cipher_ctx context;

void work(void) {
    cipher_init(&context, data);
    cipher_encrypt(&context, data + 16, CIPHER_BLOCKS);
}
