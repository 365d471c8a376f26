/* The input as the user gave it, whatever the passes have done since. It is read in place, by origin. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_input_inst {
    const uint32_t *args; /* The words after the type and result. */
    uint32_t count;
    SpvOp op;
    spvl_id id, type, function;
    uint32_t origin;
} spvl_input_inst;

/* What the debug information says of a function or variable. */
typedef struct spvl_declaration {
    const char *name;
    spvl_id file; /* An OpString, or 0. */
    uint32_t line, column;
} spvl_declaration;

typedef struct spvl_input_view {
    uint32_t end;        /* The input's instructions have the origins from 1 up to, but not including, this. */
    uint32_t *offset_of; /* By origin: where the instruction's words start. */
    uint32_t *origin_of; /* By id. */
    SPVL_VEC(const spvl_declaration *) declarations; /* A table by id. */
    struct spvl_flow_index *flow;                    /* See story.c. */
} spvl_input_view;

/* Made on first use, and lasts as long as the module. */
spvl_input_view *spvl_view_input(spvl_module *m);

/* These two give an OpNop for origin 0, and for an id that the input does not define. */
spvl_input_inst spvl_input_at(spvl_module *m, uint32_t origin);
spvl_input_inst spvl_input_def(spvl_module *m, spvl_id id);

/* 0 past the last operand, so that a malformed instruction needs no test of its own. */
static inline uint32_t spvl_input_arg(spvl_input_inst inst, uint32_t i)
{
    return i < inst.count ? inst.args[i] : 0;
}

static inline bool spvl_op_converts(SpvOp op)
{
    return (op >= SpvOpConvertFToU && op <= SpvOpBitcast) || op == SpvOpCopyObject || op == SpvOpCopyLogical;
}

/* Follows a pointer back through a bounded number of access chains and conversions. */
spvl_input_inst spvl_input_root(spvl_module *m, spvl_id pointer);
/* The text of an OpString; NULL for any other id. */
const char *spvl_input_string(spvl_module *m, spvl_id id);
/* Whether `inst` is that instruction of either debug set. They number those that we read alike. */
bool spvl_input_is_debug(spvl_module *m, spvl_input_inst inst, uint32_t instruction);
/* Where the debug information puts an instruction. The line is 0 if it does not say. */
spvl_declaration spvl_source_position(spvl_module *m, uint32_t origin);
/* The name that the debug information gives a function or variable, or NULL. */
const char *spvl_debug_name(spvl_module *m, spvl_id id);

#define SPVL_EACH_IN_INPUT(inst, m)                                                                                    \
    for (spvl_input_inst inst = spvl_input_at(m, spvl_view_input(m)->end > 1); (inst).origin;                          \
         (inst) = spvl_input_at(m, ((inst).origin + 1) % spvl_view_input(m)->end))
