/* What the caller asked for. */
#pragma once

#include "spvlegalize.h"

#include <spirv-tools/libspirv.h>

#define SPVL_SPIRV(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8)

typedef struct spvl_target {
    const char *name;
    spv_target_env validator_env;
    uint32_t newest_spirv;
} spvl_target;

typedef struct spvl_name_list {
    char **at;
    size_t count;
} spvl_name_list;

struct spvl_options {
    const spvl_target *target;
    uint32_t flags;
    uint32_t max_recursion_depth;
    spvl_name_list passes, entry_points;
    spvl_trace_function trace;
    void *trace_user;
};

static inline bool spvl_flag_is_set(const spvl_options *options, spvl_flag flag)
{
    return options->flags >> flag & 1;
}
