/* Which functions can reach each call through a pointer. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_indirect_call {
    spvl_inst *call;
    spvl_functions targets;
    const char *problem; /* Why there are none, unless the pointer can only be null or undefined. */
} spvl_indirect_call;

typedef SPVL_VEC(spvl_indirect_call) spvl_indirect_calls;

/* An OpConstantFunctionPointerINTEL, and the function that it named. */
typedef struct spvl_function_address {
    spvl_inst *constant;
    spvl_function *function;
} spvl_function_address;

typedef SPVL_VEC(spvl_function_address) spvl_function_addresses;

/* Lists the indirect calls that an entry point can come to. The functions must have their indices.
 * It changes the constants, and the caller must give them their final form. */
spvl_indirect_calls spvl_find_targets(spvl_module *m, spvl_function_addresses addresses);
