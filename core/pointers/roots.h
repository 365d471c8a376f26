/* Which pointers come straight from a variable or parameter, and which of those roots are used as Vulkan allows.
 *
 * Passes leave a root alone, with all that is derived from it, unless it is tangled. In Kernel code all are. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_roots {
    spvl_ids root_of; /* A table by id. */
    uint8_t *flags;   /* By id, for the ids that there were. */
    uint32_t id_count;
} spvl_roots;

enum {
    SPVL_ROOT_TANGLED = 1,      /* It, or a root that it is passed to or from, breaks a rule. */
    SPVL_ROOT_ILLEGAL_PARAM = 2 /* A parameter that breaks a rule whichever variable is passed. */
};

/* The tables last for the pass. They are empty if an earlier call found that the module has only plain pointers. */
spvl_roots spvl_find_roots(spvl_module *m);

/* 0 if the pointer is chosen at run time, or is not one. */
static inline spvl_id spvl_root_of(const spvl_roots *roots, spvl_id pointer)
{
    return SPVL_GET(roots->root_of, pointer);
}

static inline bool spvl_root_has(const spvl_roots *roots, spvl_id root, uint8_t flag)
{
    return root >= roots->id_count || roots->flags[root] & flag;
}

/* Whether `chain` is an OpAccessChain, or its InBounds form, with the result type that its operands call for. */
bool spvl_is_plain_chain(const spvl_module *m, const spvl_inst *chain);
/* Whether `inst` uses its pointer operand as a value, rather than to reach memory. Not for derived pointers. */
bool spvl_uses_pointer_as_value(const spvl_inst *inst, uint32_t operand);
/* Whether a variable's type has offsets or strides, in a storage class where Vulkan forbids them. */
bool spvl_has_forbidden_layout(spvl_module *m, const spvl_inst *variable);
/* Whether a variable is in a storage class that Vulkan lacks, or does not allow for it. */
bool spvl_has_forbidden_storage(spvl_module *m, const spvl_inst *variable);
/* Whether `argument` may be passed for `param` in a module without variable pointers. */
bool spvl_is_plain_argument(const spvl_module *m, const spvl_inst *argument, const spvl_inst *param);

/* Follows derived pointers back, through a bounded number of steps. Sets `offset`, or -1 if it is not a constant. */
const spvl_inst *spvl_trace_pointer(spvl_module *m, spvl_id pointer, int64_t *offset);
