/* The analysis that gives each pointer, and each value made from one, the places that it may refer to.
 *
 * It follows phis, selects, calls, composites, arithmetic and memory. It does not tell call sites apart, nor one moment
 * from another. Copies must have been split into loads and stores. */
#pragma once

#include "core/pointers/objects.h"

typedef enum spvl_analysis_mode {
    SPVL_WHOLE_MODULE,
    /* The same, but a set that grows long is cut short, and its objects are marked as pooled. If any are, the sets are
     * of no use: merge each pool into one variable, and analyse again. */
    SPVL_FIND_POOLS,
    /* Parameters are objects, and a pointer from memory or a call is from the host. */
    SPVL_EACH_FUNCTION_ALONE
} spvl_analysis_mode;

typedef struct spvl_points_to {
    SPVL_VEC(spvl_object) objects;
    SPVL_VEC(const spvl_referents *) sets; /* A table by id. A function's is that of its result. */
    bool has_pools;
} spvl_points_to;

/* The result lasts for the pass. */
spvl_points_to spvl_analyse_pointers(spvl_module *m, spvl_analysis_mode mode);

static inline const spvl_referents *spvl_referents_of(const spvl_points_to *analysis, spvl_id id)
{
    return SPVL_GET(analysis->sets, id);
}

/* The object that stands for all of a pool. */
uint32_t spvl_pool_of(const spvl_points_to *analysis, uint32_t object);
/* The address space that an object is in. Those that are not real count as global. */
spvl_space spvl_space_of_object(const spvl_module *m, const spvl_points_to *analysis, uint32_t object);
