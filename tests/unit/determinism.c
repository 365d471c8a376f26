/* Threads that share one set of options get what a single thread gets. CI also runs this under ThreadSanitizer. */
#include "tests/unit/sample.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { THREADS = 8, CALLS_PER_THREAD = 3, DEPTH = 4 };

typedef struct race {
    const spvl_options *options;
    const spvl_result *expected;
    const char *report, *messages;
    int agreements;
} race;

static void *legalize_and_compare(void *argument)
{
    race *r = argument;
    for (int call = 0; call < CALLS_PER_THREAD; call++) {
        spvl_result *result = legalize_sample(r->options);
        r->agreements += are_same_words(result, r->expected) && strcmp(spvl_result_report(result), r->report) == 0 &&
                         strcmp(spvl_result_messages(result, "k", false), r->messages) == 0;
        spvl_result_destroy(result);
    }
    return NULL;
}

static void race_threads(uint32_t depth, spvl_status status)
{
    spvl_options *options = sample_options(depth);
    spvl_result *expected = legalize_sample(options);
    assert_int_equal(spvl_result_status(expected), status);
    race first = {options, expected, spvl_result_report(expected), spvl_result_messages(expected, "k", false), 0};
    race races[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        races[i] = first;
        assert_int_equal(pthread_create(&threads[i], NULL, legalize_and_compare, &races[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(races[i].agreements, CALLS_PER_THREAD);
    spvl_result_destroy(expected);
    spvl_options_destroy(options);
}

static void threads_agree_on_a_module(void **state)
{
    (void)state;
    race_threads(DEPTH, SPVL_STATUS_LEGALIZED);
}

static void threads_agree_on_a_refusal(void **state)
{
    (void)state;
    race_threads(0, SPVL_STATUS_REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_agree_on_a_module),
                                       cmocka_unit_test(threads_agree_on_a_refusal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
