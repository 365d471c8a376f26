/* A kernel that goes through most passes: it recurses through a function pointer, with pointers into its frames. */
#pragma once

#include "spvlegalize.h"

#include <string.h>

static const char sample_kernel[] =
    "OpCapability Addresses\n OpCapability Kernel\n OpCapability Int64\n OpCapability FunctionPointersINTEL\n"
    "OpExtension \"SPV_INTEL_function_pointers\"\n %std = OpExtInstImport \"OpenCL.std\"\n"
    "OpMemoryModel Physical64 OpenCL\n OpEntryPoint Kernel %k \"k\"\n OpName %walk \"walk\"\n"
    "%void = OpTypeVoid\n %bool = OpTypeBool\n %float = OpTypeFloat 32\n %one = OpConstant %float 1\n"
    "%global = OpTypePointer CrossWorkgroup %float\n %private = OpTypePointer Function %float\n"
    "%walk_type = OpTypeFunction %void %private\n %k_type = OpTypeFunction %void %global %global\n"
    "%code = OpTypePointer Function %walk_type\n %address = OpConstantFunctionPointerINTEL %code %walk\n"
    "%walk = OpFunction %void None %walk_type\n %above = OpFunctionParameter %private\n %a = OpLabel\n"
    "%mine = OpVariable %private Function\n %x = OpLoad %float %above\n %less = OpFSub %float %x %one\n"
    "OpStore %mine %less\n %goes_on = OpFOrdGreaterThan %bool %x %one\n OpBranchConditional %goes_on %b %c\n"
    "%b = OpLabel\n %r = OpFunctionPointerCallINTEL %void %address %mine\n OpBranch %c\n"
    "%c = OpLabel\n %from = OpPhi %private %above %a %mine %b\n %y = OpLoad %float %from\n"
    "%sine = OpExtInst %float %std sin %y\n OpStore %above %sine\n OpReturn\n OpFunctionEnd\n"
    "%k = OpFunction %void None %k_type\n %p = OpFunctionParameter %global\n %q = OpFunctionParameter %global\n"
    "%d = OpLabel\n %cell = OpVariable %private Function\n OpCopyMemory %cell %p\n"
    "%s = OpFunctionCall %void %walk %cell\n %z = OpLoad %float %cell\n %low = OpFOrdLessThan %bool %z %one\n"
    "%to = OpSelect %global %low %p %q\n OpStore %to %z\n OpReturn\n OpFunctionEnd\n";

/* With a depth of 0 the kernel is refused. Returns NULL if memory ran out. */
static inline spvl_options *sample_options(uint32_t depth)
{
    spvl_options *options = spvl_options_create();
    if (options && !spvl_options_add_entry_point(options, "k")) {
        spvl_options_destroy(options);
        return NULL;
    }
    if (options) {
        spvl_options_set_max_recursion_depth(options, depth);
        spvl_options_set_flag(options, SPVL_FLAG_RECORD_REWRITES, true);
    }
    return options;
}

static inline spvl_result *legalize_sample(const spvl_options *options)
{
    return spvl_legalize(sample_kernel, strlen(sample_kernel), options);
}

static inline bool are_same_words(const spvl_result *a, const spvl_result *b)
{
    size_t a_count = 0, b_count = 0;
    const uint32_t *a_words = spvl_result_words(a, &a_count), *b_words = spvl_result_words(b, &b_count);
    return a_count == b_count && (!a_count || memcmp(a_words, b_words, a_count * sizeof *a_words) == 0);
}
