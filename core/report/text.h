/* Making text of bytes from a module, which may be anything. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the UTF-8 character at `text`, or 0 if the bytes there are none. */
size_t spvl_character_length(const char *text);
/* Writes two digits for each byte, and then a NUL. Returns `text`. */
char *spvl_write_hex(char *text, const uint8_t *bytes, size_t size);
