/* Repeats a workload on its own output, for a simulator that runs one chip. */

#include <stdint.h>

void work(void);
volatile uint16_t repeats __attribute__((section(".noinit")));

int main(void) {
    for (uint16_t left = repeats; left > 0; left--) work();
    __asm__ volatile("break" ::: "memory");
}
