/* For madvise. */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "core/support/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    FIRST_CHUNK_SIZE = SPVL_LARGE_TABLE,
    LARGEST_SMALL_CHUNK_SIZE = 256 << 10,
    HUGE_PAGE_SIZE = 2 << 20,
    LARGE_CHUNK_SIZE = 4 * HUGE_PAGE_SIZE,
    FIRST_CAPACITY = 4
};

struct spvl_chunk {
    struct spvl_chunk *older;
    char bytes[];
};

/* Returns the start of `size` bytes. On a large module, page faults and TLB misses would take a third of the time. */
static char *add_chunk(spvl_arena *arena, size_t size, bool is_zeroed)
{
    size_t slack = size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : 0, whole = sizeof(struct spvl_chunk) + size + slack;
    struct spvl_chunk *chunk = is_zeroed ? calloc(1, whole) : malloc(whole);
    if (!chunk)
        longjmp(*arena->escape, SPVL_ESCAPE_OUT_OF_MEMORY);
    chunk->older = arena->chunk;
    arena->chunk = chunk;
    if (!slack)
        return chunk->bytes;
    char *start = chunk->bytes + -(uintptr_t)chunk->bytes % HUGE_PAGE_SIZE;
    (void)madvise(start, size, MADV_HUGEPAGE);
    return start;
}

void spvl_arena_refill(spvl_arena *arena)
{
    size_t size = !arena->chunk_size                             ? FIRST_CHUNK_SIZE
                  : arena->chunk_size < LARGEST_SMALL_CHUNK_SIZE ? 2 * arena->chunk_size
                                                                 : LARGE_CHUNK_SIZE;
    arena->next = add_chunk(arena, size, false);
    arena->left = arena->chunk_size = size;
}

/* A large table gets a chunk of its own from calloc, so the pages of it that are never written cost nothing. */
void *spvl_alloc_slowly(spvl_arena *arena, size_t size)
{
    if (size >= SPVL_LARGE_TABLE)
        return add_chunk(arena, size, true);
    spvl_arena_refill(arena);
    return spvl_alloc(arena, size);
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
    arena->chunk_size = mark.chunk_size;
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
