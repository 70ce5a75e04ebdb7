/* A data logger's arithmetic: scale readings, sort them, take statistics and print them. */

#include <stdint.h>
#include <stdlib.h>

enum { COUNT = 64 };

static uint32_t seed = 2463534242;
int16_t readings[COUNT];
int16_t deviations[COUNT];
char report[12];
uint32_t result;

static uint16_t sample(void) {
    seed = seed * 1664525 + 1013904223;
    return (seed >> 16) % 1000;
}

static int16_t to_millivolts(uint16_t counts) { return (int32_t)counts * 3300 / 1023 - 1650; }

static int ascending(const void *left, const void *right) {
    return *(const int16_t *)left - *(const int16_t *)right;
}

static void insertion_sort(int16_t *values, uint8_t count) {
    for (uint8_t sorted = 1; sorted < count; sorted++) {
        int16_t value = values[sorted];
        uint8_t hole = sorted;
        for (; hole > 0 && values[hole - 1] > value; hole--) values[hole] = values[hole - 1];
        values[hole] = value;
    }
}

static uint16_t square_root(uint32_t square) {
    uint32_t root = 4096;
    while (root * root > square) root = (root + square / root) / 2;
    return root;
}

static void log_value(int32_t value) {
    for (const char *digit = ltoa(value, report, 10); *digit; digit++)
        result = result * 31 + *digit;
}

int main(void) {
    for (uint16_t repeat = 0; repeat < REPEATS; repeat++) {
        for (uint8_t i = 0; i < COUNT; i++) readings[i] = to_millivolts(sample());
        qsort(readings, COUNT, sizeof *readings, ascending);
        int16_t median = readings[COUNT / 2];

        uint32_t squares = 0;
        for (uint8_t i = 0; i < COUNT; i++) {
            deviations[i] = abs(readings[i] - median);
            squares += (int32_t)deviations[i] * deviations[i];
        }
        insertion_sort(deviations, COUNT);

        log_value(median);
        log_value(deviations[COUNT / 2]);
        log_value(square_root(squares / (COUNT - 1)));
    }
    __asm__ volatile("break" ::: "memory");
}
