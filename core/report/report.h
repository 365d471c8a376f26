/* What a run has to tell: rewrites, diagnostics, requirements and the interface. It outlives the module. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_irregularity {
    const char *message;
    uint32_t origin;
} spvl_irregularity;

typedef struct spvl_report {
    spvl_arena arena;
    const char *pass; /* The one that is running. */
    uint32_t error_count;
    SPVL_VEC(spvl_rewrite) rewrites;
    SPVL_VEC(spvl_diagnostic *) diagnostics;
    SPVL_VEC(spvl_requirement) requirements;
    SPVL_VEC(spvl_entry_point *) entry_points;
    SPVL_VEC(spvl_buffer) buffers;
    SPVL_VEC(spvl_sampler) samplers;
    SPVL_VEC(spvl_irregularity) irregularities; /* Until normalize reports them as rewrites. */

    const char *summary; /* A last line for the messages, or NULL. */

    /* These two last only as long as the module. */
    const char *assembly; /* The input, if it was text. */
    struct spvl_input_view *input_view;

    /* Each of these is a table. */
    SPVL_VEC(const char *) source_names, file_names; /* By input id. */
    SPVL_VEC(const char *) last_code_at;       /* By input instruction, so that inlined copies are reported once. */
    SPVL_VEC(spvl_argument *) kernel_argument; /* By the id of the variable that stands for it. */
    uint32_t next_spec_id;
} spvl_report;

/* `at` is an instruction whose origin is the place to report, or NULL. Codes are those of docs/diagnostics.md. */
spvl_diagnostic *spvl_error(spvl_module *m, const char *code, const spvl_inst *at, const char *format, ...)
    SPVL_PRINTF(4, 5);
spvl_diagnostic *spvl_warn(spvl_module *m, const char *code, const spvl_inst *at, const char *format, ...)
    SPVL_PRINTF(4, 5);
void spvl_add_note(spvl_module *m, spvl_diagnostic *diagnostic, const spvl_inst *at, const char *format, ...)
    SPVL_PRINTF(4, 5);
/* An error after which no work can go on. After spvl_error, the running pass finishes. */
_Noreturn void spvl_fail(spvl_module *m, const char *code, const spvl_inst *at, const char *format, ...)
    SPVL_PRINTF(4, 5);
_Noreturn void spvl_give_up(spvl_module *m);

void spvl_add_rewrite(spvl_module *m, const spvl_inst *at, const char *kind, const char *format, ...) SPVL_PRINTF(4, 5);

/* Records a rewrite. The message's arguments are not evaluated unless someone will read it. */
#define SPVL_RECORD(m, ...) (spvl_option(m, SPVL_FLAG_RECORD_REWRITES) ? spvl_add_rewrite(m, __VA_ARGS__) : (void)0)

/* The id's name in the input, or else "%12". */
const char *spvl_describe(spvl_module *m, const spvl_inst *inst);
/* "OpLoad". Lasts for the pass. */
const char *spvl_op_name(spvl_module *m, SpvOp op);

/* The kernel argument that the variable stands for, or NULL. */
static inline spvl_argument *spvl_argument_of(const spvl_module *m, spvl_id variable)
{
    return SPVL_GET(m->report->kernel_argument, variable);
}

/* Lists a storage buffer that the host must supply for the module itself, and decorates `variable` with its place.
 * `data` is `size` bytes, or NULL for zeros. */
void spvl_add_module_buffer(spvl_module *m, spvl_id variable, const char *role, uint32_t size, const uint8_t *data);
