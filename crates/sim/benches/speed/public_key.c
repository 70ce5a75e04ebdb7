/* Inversion modulo 2^255 - 19, by Fermat's little theorem: the long multiplications of X25519. */

#include <stdint.h>
#include <string.h>

enum { LIMBS = 16 };
typedef uint16_t element[LIMBS];

element result = {9};

/* 2^256 is 38 in this field, so what is carried out of the top comes back in at the bottom. */
static void fold(element value, uint32_t carry) {
    while (carry != 0) {
        carry *= 38;
        for (uint8_t i = 0; i < LIMBS; i++) {
            carry += value[i];
            value[i] = carry;
            carry >>= 16;
        }
    }
}

static void multiply(element out, const element a, const element b) {
    uint16_t product[2 * LIMBS] = {0};
    for (uint8_t i = 0; i < LIMBS; i++) {
        uint32_t carry = 0;
        for (uint8_t j = 0; j < LIMBS; j++) {
            carry += (uint32_t)a[i] * b[j] + product[i + j];
            product[i + j] = carry;
            carry >>= 16;
        }
        product[i + LIMBS] = carry;
    }
    uint32_t carry = 0;
    for (uint8_t i = 0; i < LIMBS; i++) {
        carry += product[i] + (uint32_t)product[i + LIMBS] * 38;
        out[i] = carry;
        carry >>= 16;
    }
    fold(out, carry);
}

/* The exponent is 2^255 - 21, which has all its bits set but 2 and 4. */
static void invert(element value) {
    element power;
    memcpy(power, value, sizeof power);
    for (int16_t bit = 253; bit >= 0; bit--) {
        multiply(power, power, power);
        if (bit != 2 && bit != 4) multiply(power, power, value);
    }
    memcpy(value, power, sizeof power);
}

int main(void) {
    for (uint16_t repeat = 0; repeat < REPEATS; repeat++) {
        invert(result);
        result[0]++;
    }
    __asm__ volatile("break" ::: "memory");
}
