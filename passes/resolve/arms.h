/* The arms of an access through a pointer that is chosen at run time: one for each place that it can really reach. */
#pragma once

#include "passes/resolve/resolver.h"

typedef struct spvl_arm {
    spvl_referent referent; /* The number object stands for the device's memory. */
    uint32_t element;       /* Of an array of descriptors, or SPVL_NONE. */
} spvl_arm;

typedef struct spvl_chosen_access {
    spvl_resolver *r;
    spvl_inst *inst;
    /* The instruction whose operand is the pointer: `inst`, or the load of an image or sampler that it uses. */
    const spvl_inst *holder;
    uint32_t operand;
    spvl_split pointer;
    SPVL_VEC(spvl_arm) arms;
} spvl_chosen_access;

/* Fills in the arms. The device's comes last, where it takes every tag that is not ours. */
void spvl_find_arms(spvl_chosen_access *d);
/* How many descriptors of the object the pointer chooses among: 0 if it is no such array, UINT32_MAX if unsized. */
uint32_t spvl_descriptor_count(const spvl_chosen_access *d, uint32_t object);
spvl_id spvl_arm_condition(const spvl_chosen_access *d, spvl_builder *b, const spvl_arm *a);
bool spvl_is_non_uniform(const spvl_chosen_access *d, const spvl_arm *a);
spvl_id spvl_pointer_for_arm(const spvl_chosen_access *d, spvl_builder *b, const spvl_arm *a, spvl_id pointee);
