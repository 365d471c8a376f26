/* What the files of the early pass share. */
#pragma once

#include "passes/opencl/expression.h"

#include <spirv/unified1/OpenCL.std.h>

typedef struct spvl_operation spvl_operation;
/* Builds the result of an operation. Returns 0 if it has none. */
typedef spvl_id (*spvl_rule)(const spvl_operation *o);

typedef struct spvl_shared_rule {
    spvl_rule rule;
    uint32_t op;
    spvl_id type, first_type, function;
} spvl_shared_rule;

typedef struct spvl_lowering {
    spvl_module *m;
    spvl_functions pending; /* Those still to be lowered: the module's own, then the library's as they are linked. */
    bool is_relaxed, is_in_library;
    struct spvl_library *library; /* NULL until something is linked. */
    SPVL_VEC(spvl_shared_rule) shared;
    spvl_ids scratch; /* The Workgroup arrays of work-group functions. */
    spvl_id printf_buffer;
} spvl_lowering;

struct spvl_operation {
    spvl_lowering *lowering;
    spvl_builder *b;
    spvl_inst *inst; /* The instruction that is being replaced. */
    uint32_t op;     /* An OpenCL.std instruction, unless the rule says otherwise. */
    spvl_id type;
    spvl_id x, y, z; /* The first operands; 0 where there are fewer. */
    bool is_relaxed; /* Whether Vulkan's own precision will do. */
};

/* The same operation on other operands, with the type of the first. */
spvl_operation spvl_with_operands(const spvl_operation *o, spvl_id x, spvl_id y, spvl_id z);
/* Applies a rule for scalars to each lane. */
spvl_id spvl_per_lane(const spvl_operation *o, spvl_rule rule);
/* The same, through a function that all such uses of the rule share. For rules that build much code. */
spvl_id spvl_per_lane_shared(const spvl_operation *o, spvl_rule rule);
/* Applies a rule to half operands by way of float. */
spvl_id spvl_through_float(const spvl_operation *o, spvl_rule rule);
/* Reports an error at the operation, and returns a value to go on with. */
spvl_id spvl_refuse_operation(const spvl_operation *o, const char *code, const char *problem);
/* The value of a work-item built-in, as `lanes` of size_t. */
spvl_id spvl_load_builtin(spvl_builder *b, SpvBuiltIn builtin, uint32_t lanes);
/* Stores a built-in function's second result. */
void spvl_store_through(spvl_builder *b, spvl_id pointer, spvl_id value);

/* Any OpenCL.std instruction. The first checks the operands of `o->inst`; the second builds on values of our own. */
spvl_id spvl_lower_extended(const spvl_operation *o);
spvl_id spvl_build_extended(const spvl_operation *o, uint32_t instruction, spvl_id x, spvl_id y, spvl_id z);

/* Rules for families of OpenCL.std instructions. */
spvl_id spvl_integer_rule(const spvl_operation *o);
spvl_id spvl_float_rule(const spvl_operation *o);
spvl_id spvl_geometric_rule(const spvl_operation *o);
spvl_id spvl_maths_rule(const spvl_operation *o);
spvl_id spvl_gamma_rule(const spvl_operation *o); /* For a scalar float or double. */
spvl_id spvl_fma_rule(const spvl_operation *o);
spvl_id spvl_sqrt_rule(const spvl_operation *o);
spvl_id spvl_divide_rule(const spvl_operation *o);
spvl_id spvl_select_rule(const spvl_operation *o);
spvl_id spvl_shuffle_rule(const spvl_operation *o);
spvl_id spvl_vload_rule(const spvl_operation *o);
spvl_id spvl_vstore_rule(const spvl_operation *o);
spvl_id spvl_printf_rule(const spvl_operation *o);

/* Rules for core instructions, whose `op` is an SpvOp. One that leaves its instruction in place returns its id. */
spvl_id spvl_conversion_rule(const spvl_operation *o);
spvl_id spvl_extended_arithmetic_rule(const spvl_operation *o);
spvl_id spvl_group_rule(const spvl_operation *o);
spvl_id spvl_async_copy_rule(const spvl_operation *o);
spvl_id spvl_import_rule(const spvl_operation *o);
spvl_id spvl_fence_of_pointer(spvl_builder *b, spvl_id generic_pointer);

/* Leaves only atomics that Vulkan has without extensions, all on integers. */
void spvl_simplify_atomic(spvl_module *m, spvl_inst *atomic);

/* The bits of the narrower float that `real` rounds to. */
spvl_id spvl_narrow_to_bits(spvl_builder *b, spvl_id real, uint32_t width, SpvFPRoundingMode mode);
spvl_id spvl_float_from_half_bits(spvl_builder *b, spvl_id bits);

/* Links a function of libclc, with all that it uses, and returns its id. */
spvl_id spvl_link_function(const spvl_operation *o, const char *mangled_name);
