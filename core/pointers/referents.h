/* Sets of places that a pointer, or an integer made from one, may refer to. They never change once made. */
#pragma once

#include "core/ir/module.h"

/* The first few object numbers stand for no variable. */
enum {
    SPVL_NULL_OBJECT,
    SPVL_NEAR_NULL_OBJECT,    /* The address of a part of null, which LLVM folds to a number. */
    SPVL_NUMBER_OBJECT,       /* Any other integer that was made a pointer. */
    SPVL_HOST_DATA_OBJECT,    /* Data from the host that might end up read as a pointer. */
    SPVL_HOST_ADDRESS_OBJECT, /* What can only be a pointer that the host wrote. */
    SPVL_FIRST_REAL_OBJECT
};

enum { SPVL_NULL_PAGE_BYTES = 4096 };

/* The offset into the object is `residue` plus any multiple of `step`. A step of 0 makes it exact. */
typedef struct spvl_referent {
    uint32_t object, step;
    int64_t residue;
} spvl_referent;

/* Sorted by object. NULL is the empty set. */
typedef struct spvl_referents {
    uint32_t count;
    spvl_referent at[];
} spvl_referents;

#define SPVL_EACH_REFERENT(r, set)                                                                                     \
    for (const spvl_referent *r = (set) ? (set)->at : NULL; (set) && (r) < (set)->at + (set)->count; (r)++)

const spvl_referents *spvl_one_referent(spvl_arena *arena, spvl_referent referent);
/* `a` itself if `b` adds nothing to it. */
const spvl_referents *spvl_unite(spvl_arena *arena, const spvl_referents *a, const spvl_referents *b);
/* Each referent moved on by `distance` plus any multiple of `step`. */
const spvl_referents *spvl_shift(spvl_arena *arena, const spvl_referents *set, int64_t distance, int64_t step);
const spvl_referents *spvl_without(spvl_arena *arena, const spvl_referents *set, uint32_t object);
/* The real objects of the set, at any offset. */
const spvl_referents *spvl_blur(spvl_arena *arena, const spvl_referents *set);

/* The offsets of both, in the object of `a`. */
spvl_referent spvl_widen(spvl_referent a, spvl_referent b);
const spvl_referent *spvl_find_referent(const spvl_referents *set, uint32_t object);
uint32_t spvl_real_referent_count(const spvl_referents *set);

static inline bool spvl_may_be_number(const spvl_referents *set)
{
    return spvl_find_referent(set, SPVL_NEAR_NULL_OBJECT) || spvl_find_referent(set, SPVL_NUMBER_OBJECT);
}
