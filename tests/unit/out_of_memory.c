/* Fails each of the library's allocations in turn. The linker sends its calls to the wrappers here. */
#include "tests/unit/sample.h"

#include <cJSON.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { DEPTH = 4, MOST_BLOCKS = 1 << 14, FEWEST_ALLOCATIONS = 50 };

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__real_malloc(size_t size), *__real_realloc(void *block, size_t size), __real_free(void *block);
void *__wrap_malloc(size_t size), *__wrap_realloc(void *block, size_t size), __wrap_free(void *block);
void *__wrap_calloc(size_t count, size_t size);
char *__wrap_strdup(const char *text);
void *__real_mmap(void *at, size_t size, int access, int flags, int file, off_t offset);
void *__wrap_mmap(void *at, size_t size, int access, int flags, int file, off_t offset);
int __real_munmap(void *block, size_t size), __wrap_munmap(void *block, size_t size);

static long allocations_left = -1; /* Before the one that fails. */
static void *live[MOST_BLOCKS];
static size_t live_count;

static void *remember(void *block)
{
    assert_true(live_count < MOST_BLOCKS);
    return live[live_count++] = block;
}

static void forget(const void *block)
{
    for (size_t i = live_count; i-- > 0;) {
        if (live[i] == block) {
            live[i] = live[--live_count];
            return;
        }
    }
}

void *__wrap_malloc(size_t size)
{
    return allocations_left-- == 0 ? NULL : remember(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    void *block = __wrap_malloc(count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

void *__wrap_realloc(void *block, size_t size)
{
    if (allocations_left-- == 0)
        return NULL;
    forget(block);
    return remember(__real_realloc(block, size));
}

void __wrap_free(void *block)
{
    forget(block);
    __real_free(block);
}

char *__wrap_strdup(const char *text)
{
    char *copy = __wrap_malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}
void *__wrap_mmap(void *at, size_t size, int access, int flags, int file, off_t offset)
{
    return allocations_left-- == 0 ? MAP_FAILED : remember(__real_mmap(at, size, access, flags, file, offset));
}

int __wrap_munmap(void *block, size_t size)
{
    forget(block);
    return __real_munmap(block, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Whatever is not NULL must be whole. Returns whether something was NULL. */
static bool run_once(uint32_t depth, const spvl_result *expected, const char *report, const char *messages)
{
    spvl_options *options = sample_options(depth);
    spvl_result *result = options ? legalize_sample(options) : NULL;
    const char *own_report = spvl_result_report(result), *own_messages = spvl_result_messages(result, "k", false);
    assert_int_equal(spvl_result_status(result), result ? spvl_result_status(expected) : SPVL_STATUS_OUT_OF_MEMORY);
    assert_true(!result || are_same_words(result, expected));
    assert_true(!own_report || strcmp(own_report, report) == 0);
    assert_true(!own_messages || strcmp(own_messages, messages) == 0);
    spvl_result_destroy(result);
    spvl_options_destroy(options);
    return !result || !own_report || !own_messages;
}

static void fail_each_allocation(uint32_t depth, spvl_status status)
{
    spvl_options *options = sample_options(depth);
    spvl_result *expected = legalize_sample(options);
    assert_int_equal(spvl_result_status(expected), status);
    const char *report = spvl_result_report(expected), *messages = spvl_result_messages(expected, "k", false);
    size_t live_before = live_count;
    long failing = 0;
    for (bool has_failed = true; has_failed; failing++) {
        allocations_left = failing;
        bool was_told = run_once(depth, expected, report, messages);
        has_failed = allocations_left < 0;
        allocations_left = -1;
        assert_int_equal(was_told, has_failed);
        assert_int_equal(live_count, live_before);
    }
    assert_true(failing > FEWEST_ALLOCATIONS);
    spvl_result_destroy(expected);
    spvl_options_destroy(options);
}

static void while_legalizing(void **state)
{
    (void)state;
    fail_each_allocation(DEPTH, SPVL_STATUS_LEGALIZED);
}

static void while_refusing(void **state)
{
    (void)state;
    fail_each_allocation(0, SPVL_STATUS_REFUSED);
}

int main(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
    const struct CMUnitTest tests[] = {cmocka_unit_test(while_legalizing), cmocka_unit_test(while_refusing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
