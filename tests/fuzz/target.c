/* The libFuzzer target. An input is a module, whose generator word also chooses the options, so that a finding is one
 * file that any SPIR-V tool can read. A crash, a leak, a hang and an internal error are all findings. */
#include "spvlegalize.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GENERATOR_OFFSET = 8, RECURSION_DEPTH = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint32_t take(uint32_t *choices, uint32_t count)
{
    uint32_t choice = *choices % count;
    *choices /= count;
    return choice;
}

static spvl_options *choose_options(uint32_t choices)
{
    static const char *const targets[] = {"vulkan1.2", "vulkan1.0", "vulkan1.1", "vulkan1.3"};
    static const spvl_flag flags[] = {SPVL_FLAG_NO_VARIABLE_POINTERS, SPVL_FLAG_PHYSICAL_STORAGE_BUFFER,
                                      SPVL_FLAG_NATIVE_MATH,          SPVL_FLAG_CLSPV_REFLECTION,
                                      SPVL_FLAG_RECORD_REWRITES,      SPVL_FLAG_CHECK};
    spvl_options *options = spvl_options_create();
    spvl_options_set_flag(options, SPVL_FLAG_VALIDATE_AFTER_ALL, true);
    spvl_options_set_target_env(options, targets[take(&choices, sizeof targets / sizeof *targets)]);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        spvl_options_set_flag(options, flags[i], take(&choices, 2));
    spvl_options_set_max_recursion_depth(options, take(&choices, 2) ? 0 : RECURSION_DEPTH);
    const char *pass = spvl_pass_name(take(&choices, 32) - 1);
    if (pass)
        spvl_options_add_pass(options, pass);
    return options;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint16_t choices = 0;
    if (size >= GENERATOR_OFFSET + sizeof choices)
        memcpy(&choices, data + GENERATOR_OFFSET, sizeof choices);
    spvl_options *options = choose_options(choices);
    spvl_result *result = spvl_legalize(data, size, options);
    const char *messages = spvl_result_messages(result, "input", false);
    if (spvl_result_status(result) >= SPVL_STATUS_INTERNAL_ERROR || !spvl_result_report(result)) {
        (void)fputs(messages ? messages : "out of memory\n", stderr);
        abort();
    }
    spvl_result_destroy(result);
    spvl_options_destroy(options);
    return 0;
}
