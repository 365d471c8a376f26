#include "core/support/arena.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CHUNK_SIZE = 32 << 10, LARGEST_ROUTINE_CHUNK_SIZE = 1 << 20, FIRST_CAPACITY = 4 };

struct spvl_chunk {
    struct spvl_chunk *older;
    size_t size;
    char bytes[];
};

void spvl_arena_refill(spvl_arena *arena, size_t size)
{
    size_t routine = arena->chunk ? SPVL_MIN(2 * arena->chunk->size, LARGEST_ROUTINE_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
    size = SPVL_MAX(size, routine);
    struct spvl_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        longjmp(*arena->escape, SPVL_ESCAPE_OUT_OF_MEMORY);
    chunk->older = arena->chunk;
    chunk->size = size;
    arena->chunk = chunk;
    arena->next = chunk->bytes;
    arena->left = size;
}

void spvl_arena_rewind(spvl_arena *arena, spvl_arena mark)
{
    while (arena->chunk != mark.chunk) {
        struct spvl_chunk *older = arena->chunk->older;
        free(arena->chunk);
        arena->chunk = older;
    }
    arena->next = mark.next;
    arena->left = mark.left;
}

void spvl_arena_clear(spvl_arena *arena)
{
    spvl_arena_rewind(arena, (spvl_arena){0});
}

void *spvl_enlarge(spvl_arena *arena, const void *items, uint32_t *capacity, uint32_t needed, size_t item_size)
{
    uint32_t larger = SPVL_MAX(needed, *capacity ? 2 * *capacity : FIRST_CAPACITY);
    void *moved = spvl_alloc(arena, larger * item_size);
    if (items)
        memcpy(moved, items, *capacity * item_size);
    *capacity = larger;
    return moved;
}

char *spvl_vformat(spvl_arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = spvl_alloc(arena, size);
    (void)vsnprintf(text, size, format, arguments);
    return text;
}

char *spvl_format(spvl_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = spvl_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
