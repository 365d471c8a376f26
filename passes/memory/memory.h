/* What the files of lower-memory share. */
#pragma once

#include "core/pointers/path.h"

typedef enum spvl_form {
    SPVL_FORM_DECLARED, /* The variable keeps its type. */
    SPVL_FORM_FLAT,     /* An array of one scalar or vector type. */
    SPVL_FORM_VIEWS     /* A kernel's buffer: one variable for each type that is accessed, all on the same binding. */
} spvl_form;

/* A variable of element type `element`, or for 0 the variable as a whole. */
typedef struct spvl_view {
    spvl_id element;
    spvl_inst *variable;
} spvl_view;

/* What the accesses to some variables have shown. Variables that one select chooses among share it. */
typedef struct spvl_usage {
    struct spvl_usage *merged_into;
    bool has_misfit;        /* Some access does not fall on the declared type's own parts. */
    bool has_narrow_store;  /* Some store covers only part of a word. */
    bool has_narrow_scalar; /* Some access is of less than a word. */
    bool is_written;
    int64_t extent;        /* The end of the furthest access at a constant offset. */
    spvl_id common_type;   /* The type of every access, where all are aligned to it; or 0. */
    spvl_id common_scalar; /* The same for their components. */
    uint32_t accesses, widest_scalar, narrowest_store, atomic_size;
} spvl_usage;

typedef struct spvl_storage {
    spvl_inst *declared;
    spvl_usage *usage;
    spvl_form form;
    spvl_inst *variable; /* What holds the data now, unless only views do. */
    spvl_id layout_type; /* In which paths are found: the variable's type, or its twin that has the offsets. */
    SPVL_VEC(spvl_view) views;
} spvl_storage;

/* Where a pointer points. */
typedef struct spvl_location {
    spvl_id root;          /* A variable, or a select among them. */
    spvl_storage *storage; /* Of that variable, or of any one of those. */
    spvl_id descriptor;    /* The index into an array of buffers, or 0. */
    bool is_non_uniform;
    bool is_plain; /* Whether it was reached by legal access chains alone. */
    bool is_reinterpreted, is_in_matrix;
    spvl_offset offset;
} spvl_location;

typedef struct spvl_memory_lowering {
    spvl_module *m;
    SPVL_VEC(spvl_location *) locations; /* A table by id. */
    SPVL_VEC(spvl_storage *) storages;
    spvl_ids plain_types, view_blocks[2]; /* Tables by type. */
} spvl_memory_lowering;

static inline spvl_location *spvl_location_of(const spvl_memory_lowering *l, spvl_id pointer)
{
    return SPVL_GET(l->locations, spvl_resolve(l->m, pointer));
}

static inline bool spvl_is_plain_access(const spvl_inst *inst)
{
    return inst->op == SpvOpLoad || inst->op == SpvOpStore;
}

/* ---- usage.c ---- */

spvl_usage *spvl_usage_of(const spvl_storage *storage);
void spvl_merge_usage(const spvl_storage *a, const spvl_storage *b);
/* The location's offset, with what the access promises of its alignment. */
spvl_offset spvl_aligned_offset(spvl_builder *b, const spvl_inst *access, uint32_t operand,
                                const spvl_location *location);
void spvl_note_access(spvl_memory_lowering *l, const spvl_inst *access, uint32_t operand,
                      const spvl_location *location);

/* ---- storage.c ---- */

/* The type that paths start in: the variable's, or one buffer's if it is an array of them. */
spvl_id spvl_declared_type(const spvl_module *m, const spvl_storage *storage);
bool spvl_is_storage_buffer(const spvl_module *m, const spvl_inst *variable);
bool spvl_is_shared(const spvl_module *m, const spvl_storage *storage);
void spvl_choose_storage(spvl_memory_lowering *l, spvl_storage *storage);
/* `type` without offsets and strides. */
spvl_id spvl_plain_type(spvl_memory_lowering *l, spvl_id type);
/* The pointer that chains start from: to the view of `element`, or for 0 to the variable itself. */
spvl_id spvl_build_root(spvl_memory_lowering *l, spvl_builder *b, const spvl_location *location, spvl_id element);
/* After the accesses were rewritten: removes what was replaced, and says which buffers may alias. */
void spvl_finish_storage(spvl_memory_lowering *l);

/* ---- access.c ---- */

void spvl_lower_access(spvl_memory_lowering *l, spvl_inst *inst, const spvl_location *location);
/* A pointer to exactly `type` at the location, or to something of its size if `may_differ`. 0 if there is none. */
spvl_id spvl_exact_pointer(spvl_memory_lowering *l, spvl_builder *b, const spvl_location *location,
                           const spvl_offset *offset, spvl_id type, bool may_differ);

/* ---- atomics.c ---- */

void spvl_lower_atomic(spvl_memory_lowering *l, spvl_inst *atomic, const spvl_location *location);
/* Turns an atomic on an invocation's own memory into a load, arithmetic and a store. */
void spvl_expand_private_atomic(spvl_module *m, spvl_inst *atomic);
