/* From a byte offset back to an access chain: finding the part of a type that an access falls in.
 *
 * The access is taken to lie within the whole object, since anything else is the program's own fault. */
#pragma once

#include "core/pointers/offset.h"
#include "core/support/limits.h"

/* Pooling and block wrappers add a few levels to the input's. */
enum { SPVL_LONGEST_PATH = SPVL_MAX_TYPE_NESTING + 16 };

typedef struct spvl_path {
    spvl_id type;     /* The part reached so far. */
    spvl_offset rest; /* From the start of that part. */
    bool needed_division, met_matrix;
    uint32_t length;
    spvl_id indices[SPVL_LONGEST_PATH];
} spvl_path;

typedef enum spvl_fit {
    SPVL_FIT_EXACT,     /* The part has the wanted type, or one that can be reinterpreted as it. */
    SPVL_FIT_INSIDE,    /* The part is a number, larger than the scalar that is wanted. */
    SPVL_FIT_STRADDLES, /* The access may cover several parts, and must be split. */
    SPVL_FIT_AMBIGUOUS, /* The part is a struct, and which member is meant is known only at run time. */
    SPVL_FIT_NOWHERE    /* Padding, or outside the object. */
} spvl_fit;

/* Goes down as far as an access of type `wanted` surely stays within one part. */
spvl_fit spvl_follow_path(spvl_builder *b, spvl_path *path, spvl_id wanted);
/* Whether an access of this extent can lie in that member of the struct that the path has reached. */
bool spvl_path_may_enter(spvl_module *m, const spvl_path *path, uint32_t member, int64_t extent);
void spvl_path_enter_member(spvl_module *m, spvl_path *path, uint32_t member);

/* The access chain from `root` along the path. `pointee` is the type that this reaches. */
spvl_id spvl_build_chain(spvl_builder *b, spvl_id root, const spvl_path *path, spvl_id pointee);
/* A pointer to `pointee` at `offset` from `root`, by Physical arithmetic. */
spvl_id spvl_build_byte_pointer(spvl_builder *b, spvl_id root, const spvl_offset *offset, spvl_id pointee);
/* The same, but an access chain if one gets there. */
spvl_id spvl_build_pointer(spvl_builder *b, spvl_id root, const spvl_offset *offset, spvl_id pointee);
