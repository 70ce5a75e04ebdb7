/* What the library's files share: hints to the compiler, and blocks as numbers. */
#ifndef PRESENT_COMMON_H
#define PRESENT_COMMON_H

#include "present.h"

/* The state stays in registers only if the small steps are inlined and their loops unrolled. */
#ifdef __GNUC__
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline, unused))
#define UNROLLED _Pragma("GCC unroll 4")
#else
#define INLINE static inline
#define OUT_OF_LINE static
#define UNROLLED
#endif

INLINE uint32_t read32(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

INLINE void write32(uint8_t *bytes, uint32_t value)
{
    bytes[0] = (uint8_t)(value >> 24);
    bytes[1] = (uint8_t)(value >> 16);
    bytes[2] = (uint8_t)(value >> 8);
    bytes[3] = (uint8_t)value;
}

static inline uint64_t read64(const uint8_t *bytes)
{
    return (uint64_t)read32(bytes) << 32 | read32(bytes + 4);
}

static inline void write64(uint8_t *bytes, uint64_t value)
{
    write32(bytes, (uint32_t)(value >> 32));
    write32(bytes + 4, (uint32_t)value);
}

#endif
