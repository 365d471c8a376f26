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
    /* Only for a pass that can run alone, since it leaves self-contained SPIR-V whatever it is given. */
    const char *summary;
} pass;

static const pass normalize = {"normalize", spvl_normalize,
                               "Mend nearly valid input, and remove what no entry point needs"};
static const pass inline_functions = {"inline-pointer-functions", spvl_inline_pointer_functions,
                                      "Inline functions that return pointers, or take illegal ones"};
static const pass scalar_replace = {"scalar-replace-pointers", spvl_scalar_replace_pointers,
                                    "Turn local variables that hold pointers, or are used illegally, into values"};
static const pass resolve_phis = {"resolve-pointer-phis", spvl_resolve_pointer_phis,
                                  "Turn choices of pointers into choices of objects and offsets"};
static const pass structurize = {"structurize", spvl_structurize,
                                 "Give structured control flow to functions that lack it"};
static const pass add_variable_pointers = {"add-variable-pointers", spvl_add_variable_pointers,
                                           "Declare the weakest variable pointers capability that the module needs"};

static const pass *const offered[] = {&normalize,    &inline_functions, &scalar_replace,
                                      &resolve_phis, &structurize,      &add_variable_pointers};

#define INTERNAL(name, run) (&(const pass){name, run, NULL})

static const struct {
    const pass *pass;
    audience audience;
} pipeline[] = {
    {&normalize, FOR_ALL},
    {INTERNAL("resolve-indirect-calls", spvl_resolve_indirect_calls), FOR_ALL},
    {INTERNAL("remove-recursion", spvl_remove_recursion), FOR_ALL},
    {INTERNAL("lower-opencl", spvl_lower_opencl), FOR_KERNELS},
    {INTERNAL("kernel-interface", spvl_kernel_interface), FOR_KERNELS},
    /* A shader's functions are structured from here on, so inlining never costs one the merges that it came with. */
    {&structurize, FOR_SHADERS},
    {&scalar_replace, FOR_KERNELS},
    {&inline_functions, FOR_ALL},
    {&scalar_replace, FOR_ALL},
    {INTERNAL("separate-entry-points", spvl_separate_entry_points), FOR_ALL},
    {INTERNAL("lower-copies", spvl_lower_copies), FOR_ALL},
    {INTERNAL("resolve-handles", spvl_resolve_handles), FOR_SHADERS},
    {&resolve_phis, FOR_ALL},
    {&scalar_replace, FOR_ALL},
    {INTERNAL("lower-memory", spvl_lower_memory), FOR_ALL},
    {INTERNAL("translate-kernel-ops", spvl_translate_kernel_ops), FOR_KERNELS},
    {INTERNAL("split-wide-vectors", spvl_split_wide_vectors), FOR_KERNELS},
    {INTERNAL("narrow-indices", spvl_narrow_indices), FOR_KERNELS},
    {INTERNAL("specialize-for-device", spvl_specialize_for_device), FOR_KERNELS},
    {INTERNAL("kernel-to-shader", spvl_kernel_to_shader), FOR_KERNELS},
    {&structurize, FOR_ALL},
    {INTERNAL("avoid-optional-integers", spvl_avoid_optional_integers), FOR_KERNELS},
    {INTERNAL("disguise-wrapping-loops", spvl_disguise_wrapping_loops), FOR_KERNELS},
    {INTERNAL("declare-for-vulkan", spvl_declare_for_vulkan), FOR_ALL},
    {&add_variable_pointers, FOR_ALL},
    {INTERNAL("clspv-reflection", spvl_clspv_reflection), FOR_KERNELS},
};

const char *spvl_pass_name(size_t index)
{
    return index < SPVL_LENGTH(offered) ? offered[index]->name : NULL;
}

const char *spvl_pass_summary(size_t index)
{
    return index < SPVL_LENGTH(offered) ? offered[index]->summary : NULL;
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
            if (strcmp(chosen->at[i], offered[j]->name) == 0)
                run_pass(m, offered[j]);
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
            run_pass(m, pipeline[i].pass);
}
