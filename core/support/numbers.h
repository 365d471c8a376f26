/* Integer arithmetic that C lacks. */
#pragma once

#include <stdint.h>

static inline uint64_t spvl_gcd(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline uint64_t spvl_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* The remainder in [0, divisor), also of a negative value. */
static inline int64_t spvl_floor_mod(int64_t value, int64_t divisor)
{
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

static inline int64_t spvl_floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline uint64_t spvl_round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* The largest power of two that divides `value`; 0 for 0. */
static inline uint64_t spvl_lowest_bit(uint64_t value)
{
    return value & -value;
}

static inline uint64_t spvl_low_bits(uint64_t value, uint32_t width)
{
    return width >= 64 ? value : value & (((uint64_t)1 << width) - 1);
}

static inline int64_t spvl_sign_extend(uint64_t value, uint32_t width)
{
    uint64_t sign = (uint64_t)1 << ((width - 1) & 63);
    return (int64_t)((spvl_low_bits(value, width) ^ sign) - sign);
}

static inline int64_t spvl_wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t spvl_wrapping_mul(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}
