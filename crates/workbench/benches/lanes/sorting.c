/* Sorting and division: hardly two inputs take the same way through it. */

#include <stdint.h>

enum { COUNT = 16 };
uint16_t data[COUNT];

void work(void) {
    for (uint8_t sorted = 1; sorted < COUNT; sorted++) {
        uint16_t value = data[sorted];
        uint8_t hole = sorted;
        for (; hole > 0 && data[hole - 1] > value; hole--) data[hole] = data[hole - 1];
        data[hole] = value;
    }
    for (uint8_t i = 0; i < COUNT; i++) data[i] = (data[i] + i) * 40503u + data[i] / (i + 3);
}
