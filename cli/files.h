/* Reading and writing whole files. The path "-" is standard input or output. Failures leave their cause in errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool spvl_is_standard_stream(const char *path);
/* Whether writing to one path would replace the other's contents. */
bool spvl_is_same_file(const char *a, const char *b);
/* Reads at most `most` bytes. Returns memory to free, or NULL. */
char *spvl_read_file(const char *path, size_t most, size_t *size);
/* Writes `bytes` and then `ending`. A regular file gets all of that or stays as it was. */
bool spvl_write_file(const char *path, const void *bytes, size_t size, const char *ending);
