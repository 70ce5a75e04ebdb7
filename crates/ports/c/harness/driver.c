/* Runs the library under qemu-arm with no C library: reads calls from the file `calls`, makes
 * each, and prints it in hex as the library left it. Nothing here is in any figure. */
#include "present.h"

enum operation { INIT80, INIT128, ENCRYPT, DECRYPT, CBC_ENCRYPT, CBC_DECRYPT, CTR };
enum linux_call { EXIT = 1, READ = 3, WRITE = 4, OPEN = 5 };

/* src/arm/call.rs writes and reads this. */
static struct {
    uint32_t seed;         /* of the masks */
    uint32_t random_bytes; /* how many the call drew */
    uint8_t operation;
    uint8_t start, length; /* the operand's place in `buffer`; the rest must stay as it is */
    uint8_t chain[8];      /* the IV or counter, at an odd address */
    uint8_t buffer[173];
} call;

static present_ctx ctx;

__attribute__((naked, noinline)) static int32_t linux_call(
    __attribute__((unused)) intptr_t first, __attribute__((unused)) void *second,
    __attribute__((unused)) size_t third, __attribute__((unused)) enum linux_call number)
{
    __asm__("push {r7, lr}\n mov r7, r3\n svc 0\n pop {r7, pc}");
}

/* Its one instruction shows in a trace where a call begins. */
__attribute__((naked, noinline, section(".mark"))) static void mark(void)
{
    __asm__("bx lr");
}

#if PRESENT_MASKED
/* Marsaglia's xorshift: enough to check the answers, and no good as protection. */
void present_random(uint32_t *words, size_t count)
{
    call.random_bytes += count * sizeof *words;
    while (count-- > 0) {
        call.seed ^= call.seed << 13;
        call.seed ^= call.seed >> 17;
        call.seed ^= call.seed << 5;
        *words++ = call.seed;
    }
}
#endif

static void print_call(void)
{
    static char line[2 * sizeof call + 1];
    for (size_t i = 0; i < 2 * sizeof call; i++)
        line[i] = "0123456789abcdef"[((uint8_t *)&call)[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    line[2 * sizeof call] = '\n';
    linux_call(1, line, sizeof line, WRITE);
}

void _start(void)
{
    int32_t file = linux_call((intptr_t) "calls", NULL, 0, OPEN);
    while (linux_call(file, &call, sizeof call, READ) == sizeof call) {
        uint8_t *data = call.buffer + call.start;
        size_t blocks = call.length / PRESENT_BLOCK_BYTES;
        mark();
        switch (call.operation) {
        case INIT80: present80_init(&ctx, data); break;
        case INIT128: present128_init(&ctx, data); break;
        case ENCRYPT: present_encrypt(&ctx, data, blocks); break;
        case DECRYPT: present_decrypt(&ctx, data, blocks); break;
        case CBC_ENCRYPT: present_cbc_encrypt(&ctx, call.chain, data, blocks); break;
        case CBC_DECRYPT: present_cbc_decrypt(&ctx, call.chain, data, blocks); break;
        case CTR: present_ctr(&ctx, call.chain, data, call.length); break;
        }
        print_call();
    }
    linux_call(0, NULL, 0, EXIT);
}
