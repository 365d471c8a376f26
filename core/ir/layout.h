/* Where the bytes of a type lie.
 *
 * Offset and ArrayStride decorations decide where a type has them, and OpenCL's rules elsewhere. A matrix is always
 * taken to be tightly packed columns: its real layout belongs to the struct around it, which a pointer's type does not
 * show, and any consistent layout serves to tell its elements apart. */
#pragma once

#include "core/ir/module.h"

/* The size of an array whose length is not fixed yet; larger than any offset. */
#define SPVL_UNSIZED ((int64_t)1 << 40)

typedef enum spvl_content {
    SPVL_HOLDS_POINTER = 1 << 0, /* A logical one. */
    SPVL_HOLDS_HANDLE = 1 << 1,
    SPVL_HOLDS_OPAQUE = 1 << 2, /* Anything without bytes, handles included. */
    SPVL_HOLDS_WIDE_VECTOR = 1 << 3,
    SPVL_HOLDS_MATRIX = 1 << 4,
    SPVL_HOLDS_LOOSE_MATRIX = 1 << 5, /* One whose real layout is not tightly packed columns. */
    SPVL_HOLDS_8_BITS = 1 << 6,
    SPVL_HOLDS_16_BITS = 1 << 7,
    SPVL_HOLDS_EXPLICIT_LAYOUT = 1 << 8,
    SPVL_HOLDS_UNKNOWN_OFFSET = 1 << 9, /* A part lies past an array whose length is a specialization constant. */
    SPVL_HOLDS_LONG = 1 << 10,          /* A 64-bit integer. */
    SPVL_HOLDS_ODD_WIDTH = 1 << 11,     /* An integer that does not fill its bytes. */
} spvl_content;

typedef struct spvl_layout {
    int64_t size;     /* As sizeof gives it. */
    int64_t extent;   /* The bytes that a load or store touches: less than `size` for a 3-vector. */
    int64_t stride;   /* From one member to the next, except in a struct. */
    int64_t *offsets; /* Of a struct's members. */
    uint32_t alignment;
    uint32_t contents; /* spvl_content flags. */
    uint32_t depth;
    bool is_in_order; /* Whether `offsets` ascend. */
} spvl_layout;

const spvl_layout *spvl_compute_layout(spvl_module *m, spvl_id type);
/* For use after types were changed in place. */
void spvl_forget_layouts(spvl_module *m);

static inline const spvl_layout *spvl_layout_of(spvl_module *m, spvl_id type)
{
    const spvl_layout *known = m->ids.at[type].layout;
    return known ? known : spvl_compute_layout(m, type);
}

static inline int64_t spvl_size_of(spvl_module *m, spvl_id type)
{
    return spvl_layout_of(m, type)->size;
}

static inline int64_t spvl_extent_of(spvl_module *m, spvl_id type)
{
    return spvl_layout_of(m, type)->extent;
}

static inline bool spvl_holds(spvl_module *m, spvl_id type, uint32_t contents)
{
    return spvl_layout_of(m, type)->contents & contents;
}

int64_t spvl_member_offset(spvl_module *m, spvl_id composite, uint32_t index);
/* The struct member whose extent includes byte `offset`, or SPVL_NONE. */
uint32_t spvl_member_at(spvl_module *m, spvl_id type, int64_t offset);
/* How far one step of a pointer of this type goes. */
int64_t spvl_pointer_stride(spvl_module *m, spvl_id pointer_type);
/* The alignment that a variable was declared with, or its type's. */
uint32_t spvl_variable_alignment(spvl_module *m, const spvl_inst *variable);
