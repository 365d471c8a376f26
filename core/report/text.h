/* Strings from a module, which may hold any bytes. */
#pragma once

#include <stddef.h>

/* The length of the UTF-8 character at `text`, or 0 if the bytes there are none. */
size_t spvl_character_length(const char *text);
