/* The objects that pointers refer to, and which pointers the memory of each may hold. */
#pragma once

#include "core/pointers/referents.h"

/* Further out than this, a constant access is the program's fault, and no sign of a variable's true size. */
enum { SPVL_LARGEST_GUESSED_EXTENT = 1 << 16 };

/* Objects of one family can be merged into a single variable. */
typedef enum spvl_family {
    SPVL_FAMILY_NONE,
    SPVL_FAMILY_PRIVATE,
    SPVL_FAMILY_WORKGROUP,
    SPVL_FAMILY_CONSTANT,
    SPVL_FAMILY_COUNT
} spvl_family;

typedef struct spvl_object {
    spvl_inst *root; /* A variable, or a pointer that is taken as given. NULL for the objects that are not real. */
    int64_t extent;  /* Its size, or more if an access at a constant offset shows that it was declared too small. */
    spvl_family family;
    uint32_t pool; /* The object that it is to be merged with, or its own number. */
    bool is_pooled;
    bool is_overrun; /* Indexed at run time, in steps larger than it was declared. */
    bool is_filled_by_host;
    bool is_reinterpreted, is_entered_at_matrix; /* Kept only for an object with a row-major or padded matrix. */

    /* The object's bytes, in pointer-sized slots that repeat every `slot_count`. */
    const spvl_referents **slots;
    uint32_t slot_count;
    spvl_insts readers;
    bool has_changed;
} spvl_object;

/* OpenCL's address spaces. */
typedef enum spvl_space { SPVL_SPACE_PRIVATE, SPVL_SPACE_LOCAL, SPVL_SPACE_GLOBAL } spvl_space;

spvl_space spvl_space_of(SpvStorageClass storage);
/* Whether a variable holds data that is fixed by its initializer. */
bool spvl_is_constant_data(spvl_module *m, const spvl_inst *variable);

/* `root` may be NULL. */
spvl_object spvl_make_object(spvl_module *m, spvl_inst *root, uint32_t number);
const spvl_referents *spvl_read_object(spvl_module *m, const spvl_object *object, spvl_referent at, int64_t extent);
/* Returns whether the object may now hold something that it could not before. */
bool spvl_write_object(spvl_module *m, spvl_object *object, spvl_referent at, int64_t extent,
                       const spvl_referents *value);
