/* For madvise. */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "core/support/arena.h"

#include "core/support/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SMALLEST_CHUNK_SIZE = 8 << 10,
    LARGE_TABLE = 32 << 10,
    HUGE_PAGE_SIZE = 2 << 20,
    /* A huge page costs about as much to get as this many bytes of ordinary ones. */
    WORTH_A_HUGE_PAGE = 512 << 10,
    LARGEST_CHUNK_SIZE = 4 * HUGE_PAGE_SIZE,
    FIRST_CAPACITY = 4
};

/* ASan sees neither overruns nor stale pointers within a chunk, so for the fuzzer each allocation has its own. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
static const bool shares_chunks = false;
#else
static const bool shares_chunks = true;
#endif

struct spvl_chunk {
    struct spvl_chunk *older;
    void *mapping; /* NULL if the bytes follow. */
    size_t mapping_size;
    char bytes[];
};

/* On a large module, page faults and TLB misses would otherwise take a third of the time. */
static char *map_huge_pages(struct spvl_chunk *chunk, size_t size)
{
    size_t whole = size + HUGE_PAGE_SIZE;
    char *mapping = mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    chunk->mapping = mapping;
    chunk->mapping_size = whole;
    char *start = mapping + -(uintptr_t)mapping % HUGE_PAGE_SIZE;
    (void)madvise(start, size, MADV_HUGEPAGE);
    return start;
}

/* Returns the start of `size` bytes of zeros. */
static char *add_chunk(spvl_arena *arena, size_t size)
{
    bool is_huge = size >= HUGE_PAGE_SIZE;
    struct spvl_chunk *chunk = calloc(1, sizeof *chunk + (is_huge ? 0 : size));
    char *start = !chunk ? NULL : is_huge ? map_huge_pages(chunk, size) : chunk->bytes;
    if (!start) {
        free(chunk);
        longjmp(*arena->escape, SPVL_ESCAPE_OUT_OF_MEMORY);
    }
    chunk->older = arena->chunk;
    arena->chunk = chunk;
    return start;
}

void spvl_arena_expect(spvl_arena *arena, size_t size)
{
    size = size < WORTH_A_HUGE_PAGE ? SPVL_MAX(size, SMALLEST_CHUNK_SIZE)
                                    : spvl_round_up(SPVL_MIN(size, LARGEST_CHUNK_SIZE), HUGE_PAGE_SIZE);
    if (!shares_chunks)
        return;
    arena->next = add_chunk(arena, size);
    arena->left = arena->chunk_size = size;
}

/* A large table gets a chunk of its own, so that the rest of the current one is not lost. */
void *spvl_alloc_slowly(spvl_arena *arena, size_t size)
{
    if (size >= LARGE_TABLE || !shares_chunks)
        return add_chunk(arena, size);
    spvl_arena_expect(arena, 2 * SPVL_MAX(arena->chunk_size, size));
    return spvl_alloc(arena, size);
}

void spvl_arena_rewind(spvl_arena *arena, spvl_arena mark)
{
    bool is_in_same_chunk = (uintptr_t)arena->next + arena->left == (uintptr_t)mark.next + mark.left;
    if (mark.next)
        memset(mark.next, 0, mark.left - (is_in_same_chunk ? arena->left : 0));
    while (arena->chunk != mark.chunk) {
        struct spvl_chunk *chunk = arena->chunk;
        arena->chunk = chunk->older;
        if (chunk->mapping)
            munmap(chunk->mapping, chunk->mapping_size);
        free(chunk);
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
