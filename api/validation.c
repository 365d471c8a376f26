#include "api/validation.h"

#include "core/analysis/interface.h"
#include "core/analysis/rules.h"
#include "core/io/writer.h"
#include "core/ir/debug_info.h"
#include "core/ir/sweep.h"
#include "core/report/report.h"
#include "core/report/spirv_names.h"

#include <stdlib.h>

/* Joins the lines of the validator's prose. Only the instructions that it quotes, indented, keep lines of their own. */
static const char *validate(spvl_module *m, spvl_words words, spv_target_env env)
{
    const char *complaint = spvl_validate(m, words, env);
    char *joined = complaint ? spvl_format(&m->pass_arena, "%s", complaint) : NULL;
    for (char *at = joined; at && (at = strchr(at, '\n')); at++)
        *at = strncmp(at, "\n  ", 3) == 0 ? '\n' : ' ';
    return joined;
}

const char *spvl_validate_for_target(spvl_module *m, spvl_words words)
{
    if (spvl_option(m, SPVL_FLAG_SKIP_VALIDATION))
        return NULL;
    /* Only a recent SPIRV-Tools knows vulkan1.4. */
    spv_target_env env;
    if (!spvParseTargetEnv(m->options->target->name, &env))
        env = m->options->target->validator_env;
    return validate(m, words, env);
}

/* Complaints about one rule start alike, up to the first id that they name. */
static bool is_same_complaint(const char *a, const char *b)
{
    size_t length = strcspn(a, "%'\n");
    return b && length == strcspn(b, "%'\n") && strncmp(a, b, length) == 0;
}

/* The validator stops at the input's first broken rule, which hides any later fault. But a shader's interface is never
 * our work, so a complaint about that is the input's whatever the validator said of it. */
static bool concerns_shader_interface(const spvl_module *m, const char *complaint)
{
    static const char *const subjects[] = {"OpEntryPoint",
                                           "OpExecutionMode",
                                           "execution mode",
                                           "BuiltIn",
                                           "Location",
                                           "DescriptorSet",
                                           "Binding",
                                           "Input",
                                           "Output",
                                           "Block",
                                           "storage class are used",
                                           "Memory Scope",
                                           "Execution Scope",
                                           "OpDecorate decoration"};
    static const char of_layout[] = "Structure id ";
    bool had_kernels = m->report->entry_points.count > 0;
    if (had_kernels)
        return false;
    if (strstr(complaint, of_layout) == complaint)
        return strtoul(complaint + strlen(of_layout), NULL, 10) < m->input_bound;
    /* Later validators do not say which struct, but those that we make have one member, at offset 0. */
    if (strstr(complaint, "Structure member ") == complaint && !strstr(complaint, "Structure member 0 at offset 0 "))
        return true;
    if (strstr(complaint, "[VUID-") != complaint && strstr(complaint, "Vulkan spec ") != complaint &&
        !strstr(complaint, "\n  OpDecorate "))
        return false;
    for (size_t i = 0; i < SPVL_LENGTH(subjects); i++)
        if (strstr(complaint, subjects[i]))
            return true;
    return false;
}

/* One of Vulkan's own rules, broken by an instruction that stands in the input just so. A kernel's instructions are
 * ours to translate, but not a capability that it has no use for. */
static bool quotes_input(spvl_module *m, const char *complaint)
{
    const char *quote = strstr(complaint, "\n  ");
    bool is_shader_rule = strstr(complaint, "[VUID-") == complaint && m->report->entry_points.count == 0;
    if (!quote || (!is_shader_rule && strstr(complaint, "Capability ") != complaint))
        return false;
    const char *text = spvl_disassemble(m, spvl_input_words(m), SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
    return strstr(text, spvl_format(&m->pass_arena, "\n%s\n", quote + strlen("\n  ")));
}

/* A shader loses OpenCL's capabilities, but only what concerns pointers is translated. */
static bool needs_opencl(spvl_module *m, const char *complaint)
{
    const char *list = strstr(complaint, "requires one of these capabilities:");
    for (uint32_t i = 0; list && m->report->entry_points.count == 0 && i <= SpvCapabilityPipeStorage; i++) {
        SpvCapability capability = (SpvCapability)i;
        if (capability != SpvCapabilityAddresses && capability != SpvCapabilityGenericPointer &&
            !spvl_vulkan_has_capability(m, capability) &&
            strstr(list, spvl_format(&m->pass_arena, " %s ", spvl_capability_name(capability))))
            return true;
    }
    return false;
}

/* What would be wrong with the output, had it kept the input's version for a Vulkan that takes any. */
static const char *complaint_in_own_version(spvl_module *m)
{
    uint32_t lowered = m->version;
    m->version = m->input[1];
    spvl_list_interfaces(m);
    spvl_words output = spvl_write_module(m, &m->report->arena);
    m->version = lowered;
    return validate(m, output, SPV_ENV_VULKAN_1_3);
}

/* A fault that the input already had is not ours. */
static _Noreturn void blame(spvl_module *m, const char *complaint)
{
    const char *of_input = validate(m, spvl_input_words(m), SPV_ENV_UNIVERSAL_1_6);
    if (of_input) {
        spvl_diagnostic *error = spvl_error(m, "malformed", NULL, "the validator rejects the input: %s", of_input);
        if (!is_same_complaint(complaint, of_input))
            spvl_add_note(m, error, NULL, "it also rejects the output: %s", complaint);
        spvl_give_up(m);
    }
    bool is_lowered = m->version < m->input[1];
    of_input = is_lowered ? validate(m, spvl_input_words(m), SPV_ENV_VULKAN_1_3)
                          : spvl_validate_for_target(m, spvl_input_words(m));
    if (is_same_complaint(complaint, of_input))
        spvl_fail(m, "vulkan-rule", NULL, "the validator rejects the input: %s", of_input);
    if (is_lowered && !is_same_complaint(complaint, complaint_in_own_version(m)))
        spvl_fail(m, "spirv-version", NULL, "the module uses something that is too new for %s: %s",
                  m->options->target->name, complaint);
    if (needs_opencl(m, complaint))
        spvl_fail(m, "unsupported", NULL, "the shader uses something that only OpenCL has: %s", complaint);
    if (quotes_input(m, complaint))
        spvl_fail(m, "vulkan-rule", NULL, "the validator rejects the input: %s", complaint);
    if (concerns_shader_interface(m, complaint))
        spvl_fail(m, "vulkan-rule", NULL, "the validator rejects the shader's interface: %s", complaint);
    spvl_fail(m, "internal-error", NULL, "the validator rejects the output: %s", complaint);
}

/* Debug information must never be what stops a module, so a rejected one gets a second try without it. */
spvl_words spvl_write_valid_module(spvl_module *m)
{
    spvl_words output = spvl_write_module(m, &m->report->arena);
    const char *complaint = spvl_validate_for_target(m, output);
    if (!complaint)
        return output;
    if (!spvl_has_debug_info(m, SPVL_EXT_SHADER_DEBUG))
        blame(m, complaint);
    spvl_drop_debug_info(m, SPVL_EXT_SHADER_DEBUG);
    spvl_sweep_globals(m);
    output = spvl_write_module(m, &m->report->arena);
    const char *left = spvl_validate_for_target(m, output);
    if (left)
        blame(m, left);
    spvl_warn(m, "debug-info-dropped", NULL, "the debug information is not valid, and was dropped: %s", complaint);
    return output;
}
