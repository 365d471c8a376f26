/* Byte offsets, kept as a constant plus a sum of index × stride, so that element indices can be read off again. */
#pragma once

#include "core/build/builder.h"

enum { SPVL_MOST_TERMS = 5 };

/* The bound of an index that is known only not to be negative. */
#define SPVL_NOT_NEGATIVE ((uint32_t)INT32_MAX)

typedef struct spvl_term {
    spvl_id index;  /* A signed integer of any width. */
    uint32_t bound; /* The index lies in [0, bound); 0 if nothing is known. */
    int64_t stride;
} spvl_term;

typedef struct spvl_offset {
    int64_t constant;
    uint32_t count;
    spvl_term terms[SPVL_MOST_TERMS];
} spvl_offset;

/* These build instructions only when the terms run out. */
void spvl_offset_add(spvl_builder *b, spvl_offset *offset, spvl_term term);
void spvl_offset_subtract(spvl_builder *b, spvl_offset *offset, const spvl_offset *other);
/* Adds the distance that an access chain goes from a base of `base_type`. An index into an array of buffers is no
 * distance, and is returned instead; otherwise the result is 0. */
spvl_id spvl_offset_add_chain(spvl_builder *b, spvl_offset *offset, const spvl_inst *chain, spvl_id base_type);
/* For such a chain into an object that is no array of buffers. */
_Noreturn void spvl_refuse_descriptor_index(spvl_module *m, const spvl_inst *chain);

/* Whether a derived pointer depends on the true bytes of its object, by a cast or a step, and not just on its parts. */
bool spvl_reinterprets(spvl_module *m, const spvl_inst *derived);
/* Whether a derived pointer goes into a matrix, where offsets may not be the true ones (layout.h). */
bool spvl_enters_matrix(spvl_module *m, const spvl_inst *derived);

/* The largest number that divides every stride; 0 for a constant offset. */
int64_t spvl_offset_step(const spvl_offset *offset);
/* The largest power of two, up to `most`, that is known to divide the offset. */
int64_t spvl_offset_alignment(const spvl_offset *offset, int64_t most);
/* How far the terms can add to the constant, if all are bounded; otherwise -1. */
int64_t spvl_offset_span(const spvl_offset *offset);

/* Uses the outside knowledge that the offset is `residue` plus a multiple of `step`. A step of 0 means exactly. */
void spvl_offset_assume(spvl_builder *b, spvl_offset *offset, int64_t residue, int64_t step);

spvl_id spvl_offset_value(spvl_builder *b, const spvl_offset *offset, spvl_id type);
/* (offset - residue) / step in 32 bits, which must leave no remainder. */
spvl_id spvl_offset_quotient(spvl_builder *b, const spvl_offset *offset, int64_t residue, int64_t step);
