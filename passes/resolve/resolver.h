/* What the files of resolve-pointer-phis share.
 *
 * Each pointer is split into a tag, which says what object it refers to, and a byte offset. Whichever of the two the
 * analysis knows is a constant, and costs nothing at run time. A pointer that may be any number stays one number. */
#pragma once

#include "core/pointers/offset.h"
#include "core/pointers/points_to.h"
#include "core/pointers/roots.h"

typedef struct spvl_split {
    spvl_id type; /* The pointer type that it had. */
    const spvl_referents *set;
    spvl_id tag; /* 0 if it is kept as an address. */
    spvl_offset offset;
    spvl_id address;
    bool is_direct; /* Derived from one variable, so that accesses through it need no change. */
} spvl_split;

typedef struct spvl_object_name {
    spvl_id tag;     /* A constant, or a specialization constant if the host may say that two buffers are one. */
    uint32_t number; /* The tag's default value. An array of buffers owns the tags from here on. */
    bool has_address;
    uint32_t window_start, window_size; /* With 32-bit pointers. */
} spvl_object_name;

typedef struct spvl_resolver {
    spvl_module *m;
    spvl_roots roots;
    spvl_points_to analysis;
    spvl_object_name *names;                /* By object. */
    SPVL_VEC(const spvl_split *) splits;    /* A table by the id of a pointer. */
    SPVL_VEC(const spvl_split *) addresses; /* A table by the id of an integer that is just a pointer's address. */
} spvl_resolver;

static inline spvl_inst *spvl_object_root(const spvl_resolver *r, uint32_t object)
{
    return r->analysis.objects.at[object].root;
}

/* ---- names.c: tags and invented addresses ---- */

/* The most buffers that an array of them can have. */
enum { SPVL_TAGS_OF_AN_ARRAY = 1 << 20 };

void spvl_name_objects(spvl_resolver *r);
bool spvl_is_buffer_array_object(const spvl_resolver *r, uint32_t object);
/* Whether `tag` names the object. */
spvl_id spvl_has_tag_of(spvl_resolver *r, spvl_builder *b, spvl_id tag, uint32_t object);
/* The type in which memory holds a pointer: one word or a pair, so that no 64-bit integers are needed. */
spvl_id spvl_stored_address_type(spvl_module *m);
spvl_id spvl_address_of(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer);
/* Gives a pointer that is kept as an address its tag and offset. */
spvl_split spvl_decode(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer);

/* ---- split.c: the split form of pointers, and how one value carries it ---- */

/* NULL if the id is not a pointer, or is one that breaks no rule. */
const spvl_split *spvl_split_of(spvl_resolver *r, spvl_id id);
void spvl_set_split(spvl_resolver *r, spvl_id id, spvl_split split);
/* For a chain or cast of a pointer that has a split. */
void spvl_split_derived(spvl_resolver *r, spvl_inst *inst);
void spvl_split_address(spvl_resolver *r, spvl_builder *b, const spvl_inst *pointer, spvl_id address);
bool spvl_is_kept_as_address(const spvl_referents *set);

/* A phi, select, parameter or result carries only what differs among its referents. */
spvl_id spvl_carrier_type(spvl_resolver *r, const spvl_referents *set);
spvl_id spvl_pack(spvl_resolver *r, spvl_builder *b, const spvl_split *pointer, const spvl_referents *set);
/* Gives `inst` its carrier type, and records the split that it carries. */
void spvl_unpack(spvl_resolver *r, spvl_inst *inst);
/* Packs an operand for the phi, select, parameter or function that receives it. */
void spvl_pack_operand(spvl_resolver *r, spvl_inst *inst, uint32_t operand, spvl_id receiver);
/* A phi or select gets its split first, and its operands once they all have theirs. */
void spvl_start_choice(spvl_resolver *r, spvl_inst *choice);
void spvl_finish_choice(spvl_resolver *r, spvl_inst *choice);

/* ---- compare.c ---- */

/* Replaces a comparison or difference of pointers, or of their addresses. Returns false if `inst` is neither. */
bool spvl_resolve_comparison(spvl_resolver *r, spvl_inst *inst);
void spvl_resolve_space_test(spvl_resolver *r, spvl_inst *cast);

/* ---- dispatch.c ---- */

/* Repeats an instruction for each object that its pointers may refer to, under a test of their tags. */
void spvl_dispatch(spvl_resolver *r, spvl_inst *inst);

/* ---- device.c ---- */

/* Does what `access` does, but at a device address, and returns its result. */
spvl_id spvl_access_device(spvl_builder *b, const spvl_inst *access, spvl_id address, bool may_be_null);

/* ---- rewrite.c ---- */

void spvl_rewrite_pointers(spvl_resolver *r);
/* Changes the types themselves, so that whatever held a pointer holds its address. */
void spvl_store_pointers_as_addresses(spvl_module *m);

/* ---- local.c ---- */

/* For a module whose entry points are still kernels. */
void spvl_resolve_within_functions(spvl_resolver *r);
