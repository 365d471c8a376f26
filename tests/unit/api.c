/* The public interface, as a frontend that links the library sees it. */
#include "spvlegalize.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SPIRV_MAGIC = 0x07230203, CALL_ID = 50, THREADS = 8, CALLS_PER_THREAD = 25 };

#define KERNEL(pick_body)                                                                                              \
    "OpCapability Addresses\n OpCapability Kernel\n OpCapability Int64\n OpMemoryModel Physical64 OpenCL\n"            \
    "OpEntryPoint Kernel %k \"k\"\n OpEntryPoint Kernel %idle \"idle\"\n"                                              \
    "OpName %k \"k\"\n OpName %pick \"pick\"\n OpName %out \"out\"\n"                                                  \
    "%void = OpTypeVoid\n %ulong = OpTypeInt 64 0\n %one = OpConstant %ulong 1\n"                                      \
    "%global = OpTypePointer CrossWorkgroup %ulong\n %local = OpTypePointer Workgroup %ulong\n"                        \
    "%pick_type = OpTypeFunction %global %global\n %k_type = OpTypeFunction %void %global %local %ulong\n"             \
    "%idle_type = OpTypeFunction %void\n"                                                                              \
    "%pick = OpFunction %global None %pick_type\n %p = OpFunctionParameter %global\n %a = OpLabel\n" pick_body         \
    "OpReturnValue %next\n OpFunctionEnd\n"                                                                            \
    "%k = OpFunction %void None %k_type\n %out = OpFunctionParameter %global\n %row = OpFunctionParameter %local\n"    \
    "%n = OpFunctionParameter %ulong\n %b = OpLabel\n %50 = OpFunctionCall %global %pick %out\n"                       \
    "%square = OpIMul %ulong %n %n\n OpStore %row %square\n OpStore %50 %square\n OpReturn\n OpFunctionEnd\n"          \
    "%idle = OpFunction %void None %idle_type\n %c = OpLabel\n OpReturn\n OpFunctionEnd\n"

static const char kernel[] = KERNEL("%next = OpInBoundsPtrAccessChain %global %p %one\n");
static const char recursive_kernel[] = KERNEL("%next = OpFunctionCall %global %pick %p\n");

static spvl_result *legalize(const char *text, const spvl_options *options)
{
    return spvl_legalize(text, strlen(text), options);
}

static bool has_same_words(const spvl_result *a, const spvl_result *b)
{
    size_t a_count, b_count;
    const uint32_t *a_words = spvl_result_words(a, &a_count), *b_words = spvl_result_words(b, &b_count);
    return a_words && b_words && a_count == b_count && memcmp(a_words, b_words, a_count * sizeof *a_words) == 0;
}

static void words_go_in_and_come_out(void **state)
{
    (void)state;
    spvl_result *first = legalize(kernel, NULL);
    assert_int_equal(spvl_result_status(first), SPVL_STATUS_LEGALIZED);
    size_t count;
    const uint32_t *words = spvl_result_words(first, &count);
    assert_int_equal(words[0], SPIRV_MAGIC);

    /* The input need be neither aligned nor kept. */
    char *copy = malloc(count * sizeof *words + 1);
    memcpy(copy + 1, words, count * sizeof *words);
    spvl_result *second = spvl_legalize(copy + 1, count * sizeof *words, NULL);
    free(copy);
    assert_int_equal(spvl_result_status(second), SPVL_STATUS_UNCHANGED);
    assert_true(has_same_words(first, second));
    spvl_result_destroy(first);
    spvl_result_destroy(second);
}

static void the_interface_is_described(void **state)
{
    spvl_result *result = legalize(kernel, *state);
    const spvl_entry_point *entry = spvl_result_entry_point(result, 0);
    assert_string_equal(entry->name, "k");
    assert_true(entry->is_kernel);
    assert_int_equal(entry->push_constant_size, 8);
    assert_int_equal(entry->workgroup_size_spec_ids[2], 2);

    const spvl_argument *out = entry->arguments, *row = out->next, *n = row->next;
    assert_int_equal(out->kind, SPVL_ARGUMENT_STORAGE_BUFFER);
    assert_string_equal(out->name, "out");
    assert_int_equal(out->binding, 0);
    assert_int_equal(row->kind, SPVL_ARGUMENT_WORKGROUP);
    assert_int_equal(row->spec_id, 3);
    assert_int_equal(n->kind, SPVL_ARGUMENT_PUSH_CONSTANT);
    assert_int_equal(n->size, 8);
    assert_int_equal(n->binding, SPVL_NONE);
    assert_null(n->next);
    assert_string_equal(spvl_result_entry_point(result, 1)->name, "idle");
    assert_null(spvl_result_entry_point(result, 2));

    bool needs_int64 = false;
    const spvl_requirement *need;
    for (size_t i = 0; (need = spvl_result_requirement(result, i)); i++)
        needs_int64 |= need->kind == SPVL_REQUIRES_FEATURE && strcmp(need->name, "shaderInt64") == 0;
    assert_true(needs_int64);
    assert_non_null(strstr(spvl_result_report(result), "shaderInt64"));
    spvl_result_destroy(result);
}

static void rewrites_are_recorded_on_request(void **state)
{
    spvl_result *result = legalize(kernel, *state);
    assert_null(spvl_result_rewrite(result, 0));
    spvl_result_destroy(result);

    spvl_options_set_flag(*state, SPVL_FLAG_RECORD_REWRITES, true);
    result = legalize(kernel, *state);
    const spvl_rewrite *rewrite;
    for (size_t i = 0; (rewrite = spvl_result_rewrite(result, i)) && strcmp(rewrite->kind, "inlined-call") != 0;)
        i++;
    assert_true(rewrite && rewrite->site->id == CALL_ID && strcmp(rewrite->site->function, "k") == 0 &&
                strcmp(rewrite->pass, "inline-pointer-functions") == 0);
    spvl_result_destroy(result);
}

static void a_refusal_has_a_diagnostic_and_no_words(void **state)
{
    spvl_result *result = legalize(recursive_kernel, *state);
    assert_int_equal(spvl_result_status(result), SPVL_STATUS_REFUSED);
    size_t count = 1;
    assert_null(spvl_result_words(result, &count));
    assert_int_equal(count, 0);
    const spvl_diagnostic *error = spvl_result_diagnostic(result, 0);
    assert_int_equal(error->severity, SPVL_SEVERITY_ERROR);
    assert_string_equal(error->code, "recursion");
    assert_string_equal(error->site->function, "pick");
    assert_non_null(spvl_explain(error->code));
    assert_null(spvl_explain("no-such-code"));
    spvl_result_destroy(result);
}

static void null_is_accepted_where_the_header_says_so(void **state)
{
    spvl_result *result = spvl_legalize(NULL, 0, *state);
    assert_int_equal(spvl_result_status(result), SPVL_STATUS_REFUSED);
    spvl_result_destroy(result);
    assert_int_equal(spvl_result_status(NULL), SPVL_STATUS_OUT_OF_MEMORY);
    spvl_result_destroy(NULL);
    spvl_options_destroy(NULL);
    assert_string_equal(spvl_version(), SPVL_VERSION);
}

static void the_target_limits_the_spirv_version(void **state)
{
    assert_true(spvl_options_set_target_env(*state, "vulkan1.0"));
    assert_false(spvl_options_set_target_env(*state, "opengl4.5"));
    spvl_result *result = legalize(kernel, *state);
    size_t count;
    assert_int_equal(spvl_result_words(result, &count)[1], 0x10000);
    spvl_result_destroy(result);
}

static void entry_points_can_be_chosen(void **state)
{
    assert_true(spvl_options_add_entry_point(*state, "idle"));
    spvl_result *result = legalize(recursive_kernel, *state);
    assert_int_equal(spvl_result_status(result), SPVL_STATUS_LEGALIZED);
    assert_string_equal(spvl_result_entry_point(result, 0)->name, "idle");
    assert_null(spvl_result_entry_point(result, 1));
    spvl_result_destroy(result);
}

static void check_traced_pass(void *user, const char *pass, double seconds, const char *disassembly)
{
    (void)user;
    check_expected(pass);
    assert_true(seconds >= 0);
    assert_non_null(strstr(disassembly, "Physical64"));
}

static void chosen_passes_run_in_the_order_given(void **state)
{
    static const char *const passes[] = {"resolve-pointer-phis", "inline-pointer-functions"};
    for (size_t i = 0; i < sizeof passes / sizeof *passes; i++) {
        assert_true(spvl_options_add_pass(*state, passes[i]));
        expect_string(check_traced_pass, pass, passes[i]);
    }
    assert_false(spvl_options_add_pass(*state, "no-such-pass"));
    spvl_options_set_flag(*state, SPVL_FLAG_TRACE_DISASSEMBLY, true);
    spvl_options_set_trace(*state, check_traced_pass, NULL);
    spvl_result *result = legalize(kernel, *state);
    assert_int_equal(spvl_result_status(result), SPVL_STATUS_LEGALIZED);
    spvl_result_destroy(result);
}

typedef struct race {
    const spvl_options *options;
    const spvl_result *expected;
    int agreements;
} race;

static void *legalize_repeatedly(void *argument)
{
    race *r = argument;
    for (int i = 0; i < CALLS_PER_THREAD; i++) {
        spvl_result *good = legalize(kernel, r->options), *bad = legalize(recursive_kernel, r->options);
        r->agreements += has_same_words(good, r->expected) && spvl_result_report(good) &&
                         spvl_result_status(bad) == SPVL_STATUS_REFUSED;
        spvl_result_destroy(good);
        spvl_result_destroy(bad);
    }
    return NULL;
}

static void threads_may_share_options(void **state)
{
    spvl_result *expected = legalize(kernel, *state);
    pthread_t threads[THREADS];
    race races[THREADS];
    for (int i = 0; i < THREADS; i++) {
        races[i] = (race){*state, expected, 0};
        assert_int_equal(pthread_create(&threads[i], NULL, legalize_repeatedly, &races[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(races[i].agreements, CALLS_PER_THREAD);
    spvl_result_destroy(expected);
}

static int create_options(void **state)
{
    *state = spvl_options_create();
    return *state ? 0 : -1;
}

static int destroy_options(void **state)
{
    spvl_options_destroy(*state);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create_options, destroy_options)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(words_go_in_and_come_out),
        TEST(the_interface_is_described),
        TEST(rewrites_are_recorded_on_request),
        TEST(a_refusal_has_a_diagnostic_and_no_words),
        TEST(null_is_accepted_where_the_header_says_so),
        TEST(the_target_limits_the_spirv_version),
        TEST(entry_points_can_be_chosen),
        TEST(chosen_passes_run_in_the_order_given),
        TEST(threads_may_share_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
