/* Bump allocation, and the growable arrays built on it.
 *
 * Nothing is freed singly. When memory runs out the arena jumps to `escape`, so callers never test for NULL. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { SPVL_ESCAPE_REFUSED = 1, SPVL_ESCAPE_OUT_OF_MEMORY };

typedef struct spvl_arena {
    struct spvl_chunk *chunk;
    char *next; /* The `left` bytes from here are all zero. */
    size_t left, chunk_size;
    jmp_buf *escape;
} spvl_arena;

/* Starts a chunk with room for about `size` bytes. */
void spvl_arena_expect(spvl_arena *arena, size_t size);
void *spvl_alloc_slowly(spvl_arena *arena, size_t size);
/* Frees whatever was allocated since `mark`, an earlier copy of the arena. */
void spvl_arena_rewind(spvl_arena *arena, spvl_arena mark);
void spvl_arena_clear(spvl_arena *arena);

/* Returns zeroed memory, never NULL. */
static inline void *spvl_alloc(spvl_arena *arena, size_t size)
{
    size_t rounded = (size + 7) & ~(size_t)7;
    if (rounded >= arena->left)
        return spvl_alloc_slowly(arena, size);
    arena->next += rounded;
    arena->left -= rounded;
    return arena->next - rounded;
}

#define SPVL_NEW(arena, type, count) ((type *)spvl_alloc(arena, sizeof(type) * (size_t)(count)))
#define SPVL_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define SPVL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SPVL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SPVL_PRINTF(string, first) __attribute__((format(printf, string, first)))

char *spvl_format(spvl_arena *arena, const char *format, ...) SPVL_PRINTF(2, 3);
char *spvl_vformat(spvl_arena *arena, const char *format, va_list arguments) SPVL_PRINTF(2, 0);

/* A growable array, empty when zeroed. */
#define SPVL_VEC(type)                                                                                                 \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        uint32_t count, capacity;                                                                                      \
    }

void *spvl_enlarge(spvl_arena *arena, const void *items, uint32_t *capacity, uint32_t needed, size_t item_size);

/* Makes room for `needed` items. New room is zeroed. */
#define SPVL_RESERVE(arena, vec, needed)                                                                               \
    ((needed) > (vec).capacity                                                                                         \
         ? (void)((vec).at = spvl_enlarge(arena, (vec).at, &(vec).capacity, needed, sizeof *(vec).at))                 \
         : (void)0)

/* The value must not itself push to `vec`. */
#define SPVL_PUSH(arena, vec, ...)                                                                                     \
    (SPVL_RESERVE(arena, vec, (vec).count + 1), (vec).at[(vec).count] = __VA_ARGS__, (void)(vec).count++)
#define SPVL_POP(vec) ((vec).at[--(vec).count])
#define SPVL_LAST(vec) ((vec).at[(vec).count - 1])
#define SPVL_EACH(index, vec) for (uint32_t index = 0; (index) < (vec).count; (index)++)

/* A vec as a sparse table: any index may be written, and one never written reads as zero. */
#define SPVL_GET(vec, index) ((index) < (vec).capacity ? (vec).at[index] : 0)
#define SPVL_SET(arena, vec, index, value) (SPVL_RESERVE(arena, vec, (index) + 1), (void)((vec).at[index] = (value)))
