/* The layout of the printf buffer, in 32-bit words.
 *
 * The first word counts the words after it that are taken. Each record is its own length, then the format and each
 * argument as a value: a tag, then the data. Strings are copied in, so the buffer can be read without the module. */
#pragma once

enum {
    SPVL_PRINTF_BUFFER_BYTES = 1 << 20, /* The least that OpenCL promises. */
    /* A tag is `count << SPVL_PRINTF_COUNT_SHIFT | size`. A number has `count` lanes of `size` bytes, each padded to
     * whole words. A string has a size of 0, and `count` words that end in at least one NUL. */
    SPVL_PRINTF_COUNT_SHIFT = 8,
};
