/* Turning the printf buffer into text. The buffer comes from a device, so nothing in it is trusted. */
#include "core/support/arena.h"
#include "core/support/numbers.h"
#include "passes/opencl/printf_buffer.h"
#include "spvlegalize.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDEST_FIELD = 4096, MOST_FLAGS = 5 };

typedef struct output {
    char *text;
    size_t capacity, length;
} output;

typedef struct words {
    const uint8_t *at;
    size_t count;
} words;

typedef struct value {
    const uint8_t *data;
    uint32_t count, size; /* As in its tag. */
} value;

typedef struct conversion {
    char flags[MOST_FLAGS + 1];
    int width, precision; /* The precision is negative if there is none. */
    uint32_t bits;        /* What a length modifier cuts an integer to. */
    char letter;
} conversion;

static void put(output *out, const char *format, ...)
{
    size_t room = out->length < out->capacity ? out->capacity - out->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room ? out->text + out->length : NULL, room, format, arguments);
    va_end(arguments);
    out->length += length > 0 ? (size_t)length : 0;
}

static bool take_words(words *from, size_t count, words *taken)
{
    if (count > from->count)
        return false;
    *taken = (words){from->at, count};
    *from = (words){from->at + 4 * count, from->count - count};
    return true;
}

static bool take_word(words *from, uint32_t *word)
{
    words one;
    return take_words(from, 1, &one) && memcpy(word, one.at, sizeof *word);
}

static bool take_value(words *from, value *taken)
{
    uint32_t tag = 0;
    words data;
    if (!take_word(from, &tag))
        return false;
    *taken = (value){from->at, tag >> SPVL_PRINTF_COUNT_SHIFT, tag & UINT8_MAX};
    return taken->count && taken->size <= 8 &&
           take_words(from, (size_t)taken->count * (taken->size > 4 ? 2 : 1), &data) &&
           (taken->size || !data.at[4 * data.count - 1]);
}

static int read_number(const char **at)
{
    int number = 0;
    for (; **at >= '0' && **at <= '9'; (*at)++)
        number = SPVL_MIN(10 * number + (**at - '0'), WIDEST_FIELD);
    return number;
}

/* Reads what follows a percent sign. A vector's length is skipped, since its value has the true one. */
static conversion read_conversion(const char **at)
{
    conversion c = {.precision = -1, .bits = 64};
    for (; **at && strchr("-+ #0", **at); (*at)++)
        if (!strchr(c.flags, **at))
            c.flags[strlen(c.flags)] = **at;
    c.width = read_number(at);
    if (**at == '.') {
        (*at)++;
        c.precision = read_number(at);
    }
    *at += **at == 'v' ? 1 + strspn(*at + 1, "0123456789") : 0;
    if (**at == 'h')
        c.bits = (*at)[1] == 'h' ? 8 : (*at)[1] == 'l' ? 32 : 16;
    *at += strspn(*at, "hl");
    c.letter = **at;
    *at += c.letter != 0;
    return c;
}

static double real_from(uint64_t bits, uint32_t size)
{
    double wide = 0;
    float narrow = 0;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    if (size != 2)
        return size == 8 ? wide : narrow;
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    wide = exponent == 31 ? (fraction ? NAN : INFINITY)
                          : ldexp(fraction + (exponent ? 1024 : 0), SPVL_MAX(exponent, 1) - 25);
    return bits >> 15 ? -wide : wide;
}

static void put_number(output *out, const conversion *c, uint64_t bits, uint32_t size)
{
    char format[sizeof c->flags + sizeof "%*.*llx"];
    bool is_integer = strchr("diouxX", c->letter);
    uint32_t width = SPVL_MIN(c->bits, 8 * size);
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", c->flags, is_integer ? "ll" : "", c->letter);
    if (c->letter == 'c')
        put(out, strchr(c->flags, '-') ? "%-*c" : "%*c", c->width, (int)(bits & UINT8_MAX));
    else if (c->letter == 'p')
        put(out, strchr(c->flags, '-') ? "%-#*llx" : "%#*llx", c->width, (unsigned long long)bits);
    else if (c->letter == 'd' || c->letter == 'i')
        put(out, format, c->width, c->precision, (long long)spvl_sign_extend(bits, width));
    else if (is_integer)
        put(out, format, c->width, c->precision, (unsigned long long)spvl_low_bits(bits, width));
    else
        put(out, format, c->width, c->precision, real_from(bits, size));
}

/* Returns false if the conversion is unknown, or not one for such a value. */
static bool put_value(output *out, const conversion *c, value v)
{
    if (!c->letter || !strchr(v.size ? "diouxXfFeEgGaAcp" : "s", c->letter))
        return false;
    if (!v.size)
        put(out, strchr(c->flags, '-') ? "%-*.*s" : "%*.*s", c->width, c->precision, (const char *)v.data);
    for (size_t lane = 0; v.size && lane < v.count; lane++) {
        uint64_t bits = 0;
        for (uint32_t i = 0; i < v.size; i++)
            bits |= (uint64_t)v.data[lane * (v.size > 4 ? 8 : 4) + i] << 8 * i;
        put(out, lane ? "," : "");
        put_number(out, c, bits, v.size);
    }
    return true;
}

/* A conversion that has no fitting argument is printed as it stands. */
static void put_record(output *out, words record)
{
    value format, argument;
    if (!take_value(&record, &format) || format.size)
        return;
    for (const char *at = (const char *)format.data; *at;) {
        const char *start = at;
        at += *at == '%' ? 1 : strcspn(at, "%");
        conversion c = *start == '%' ? read_conversion(&at) : (conversion){0};
        if (c.letter == '%')
            put(out, "%%");
        else if (!c.letter || !take_value(&record, &argument) || !put_value(out, &c, argument))
            put(out, "%.*s", (int)(at - start), start);
    }
}

size_t spvl_format_printf(const void *buffer, size_t size, char *text, size_t capacity)
{
    output out = {text, capacity, 0};
    words rest = {buffer, size / 4}, record;
    uint32_t taken = 0, length = 0;
    if (capacity)
        text[0] = 0;
    if (take_word(&rest, &taken))
        rest.count = SPVL_MIN(rest.count, taken);
    while (take_word(&rest, &length) && length && take_words(&rest, length - 1, &record))
        put_record(&out, record);
    return out.length;
}
