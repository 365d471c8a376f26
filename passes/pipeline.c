#include "passes/pipeline.h"

#include "core/analysis/interface.h"
#include "core/analysis/verify.h"
#include "core/io/writer.h"
#include "core/ir/header.h"
#include "core/ir/opcodes.h"
#include "core/ir/sweep.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"
#include "passes/clspv_reflection.h"
#include "passes/opencl/opencl.h"
#include "passes/passes.h"

#include <time.h>

typedef enum audience { FOR_ALL, FOR_KERNELS, FOR_SHADERS } audience;

typedef struct pass {
    const char *name;
    void (*run)(spvl_module *m);
    audience audience;
} pass;

static const pass pipeline[] = {
    {"normalize", spvl_normalize, FOR_ALL},
    {"resolve-indirect-calls", spvl_resolve_indirect_calls, FOR_ALL},
    {"remove-recursion", spvl_remove_recursion, FOR_ALL},
    {"lower-opencl", spvl_lower_opencl, FOR_KERNELS},
    {"kernel-interface", spvl_kernel_interface, FOR_KERNELS},
    /* A shader's functions are structured from here on, so inlining never costs one the merges that it came with. */
    {"structurize", spvl_structurize, FOR_SHADERS},
    {"scalar-replace-pointers", spvl_scalar_replace_pointers, FOR_KERNELS},
    {"inline-pointer-functions", spvl_inline_pointer_functions, FOR_ALL},
    {"scalar-replace-pointers", spvl_scalar_replace_pointers, FOR_ALL},
    {"separate-entry-points", spvl_separate_entry_points, FOR_ALL},
    {"lower-copies", spvl_lower_copies, FOR_ALL},
    {"resolve-handles", spvl_resolve_handles, FOR_SHADERS},
    {"resolve-pointer-phis", spvl_resolve_pointer_phis, FOR_ALL},
    {"scalar-replace-pointers", spvl_scalar_replace_pointers, FOR_ALL},
    {"lower-memory", spvl_lower_memory, FOR_ALL},
    {"translate-kernel-ops", spvl_translate_kernel_ops, FOR_KERNELS},
    {"split-wide-vectors", spvl_split_wide_vectors, FOR_KERNELS},
    {"narrow-indices", spvl_narrow_indices, FOR_KERNELS},
    {"kernel-to-shader", spvl_kernel_to_shader, FOR_KERNELS},
    {"structurize", spvl_structurize, FOR_ALL},
    {"declare-for-vulkan", spvl_declare_for_vulkan, FOR_ALL},
    {"add-variable-pointers", spvl_add_variable_pointers, FOR_ALL},
    {"clspv-reflection", spvl_clspv_reflection, FOR_KERNELS},
};

/* The passes that leave self-contained SPIR-V whatever they are given, and so can be run alone. */
static const struct {
    pass pass;
    const char *summary;
} offered[] = {
    {{"normalize", spvl_normalize, FOR_ALL}, "Mend nearly valid input, and remove what no entry point needs"},
    {{"inline-pointer-functions", spvl_inline_pointer_functions, FOR_ALL},
     "Inline functions that return pointers, or take illegal ones"},
    {{"scalar-replace-pointers", spvl_scalar_replace_pointers, FOR_ALL},
     "Turn local variables that hold pointers, or are used illegally, into values"},
    {{"resolve-pointer-phis", spvl_resolve_pointer_phis, FOR_ALL},
     "Turn choices of pointers into choices of objects and offsets"},
    {{"structurize", spvl_structurize, FOR_ALL}, "Give structured control flow to functions that lack it"},
    {{"add-variable-pointers", spvl_add_variable_pointers, FOR_ALL},
     "Declare the weakest variable pointers capability that the module needs"},
};

const char *spvl_pass_name(size_t index)
{
    return index < SPVL_LENGTH(offered) ? offered[index].pass.name : NULL;
}

const char *spvl_pass_summary(size_t index)
{
    return index < SPVL_LENGTH(offered) ? offered[index].summary : NULL;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void trace(spvl_module *m, const pass *p, double seconds)
{
    const char *text = NULL;
    if (spvl_option(m, SPVL_FLAG_TRACE_DISASSEMBLY)) {
        spvl_sweep_globals(m);
        spvl_arena mark = m->scratch;
        text = spvl_disassemble(m, spvl_write_module(m, &m->scratch),
                                SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT);
        spvl_arena_rewind(&m->scratch, mark);
    }
    m->options->trace(m->options->trace_user, p->name, seconds, text);
}

static void run_pass(spvl_module *m, const pass *p)
{
    double start = seconds_now();
    m->report->pass = p->name;
    p->run(m);
    if (m->report->error_count)
        spvl_give_up(m);
    if (m->options->trace)
        trace(m, p, seconds_now() - start);
    if (spvl_option(m, SPVL_FLAG_VALIDATE_AFTER_ALL))
        spvl_verify_after_pass(m);
    spvl_end_pass(m);
}

/* A pass that runs alone may leave casts in a module that came as Logical, or use a variable in a new place. */
static void make_self_contained(spvl_module *m)
{
    bool is_physical = false;
    SPVL_EACH_IN_MODULE (inst, m)
        is_physical |=
            inst->op == SpvOpInBoundsPtrAccessChain || (inst->op == SpvOpBitcast && spvl_is_pointer_cast(m, inst));
    if (is_physical && m->addressing == SpvAddressingModelLogical) {
        m->addressing = SpvAddressingModelPhysical64;
        spvl_add_capability(m, SpvCapabilityAddresses, NULL);
    }
    spvl_sweep_globals(m);
    spvl_list_interfaces(m);
    spvl_declare_number_types(m);
}

static void run_chosen_passes(spvl_module *m)
{
    const spvl_name_list *chosen = &m->options->passes;
    for (size_t i = 0; i < chosen->count; i++)
        for (size_t j = 0; j < SPVL_LENGTH(offered); j++)
            if (strcmp(chosen->at[i], offered[j].pass.name) == 0)
                run_pass(m, &offered[j].pass);
    make_self_contained(m);
}

void spvl_run_pipeline(spvl_module *m)
{
    if (m->options->passes.count) {
        run_chosen_passes(m);
        return;
    }
    audience other = spvl_is_kernel(m) ? FOR_SHADERS : FOR_KERNELS;
    for (size_t i = 0; i < SPVL_LENGTH(pipeline); i++)
        if (pipeline[i].audience != other)
            run_pass(m, &pipeline[i]);
}
