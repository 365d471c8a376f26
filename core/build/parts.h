/* Taking values apart by their bytes, and putting them together again.
 *
 * Every type but a byte has parts: a composite's are its members, a number's are its two halves (or a word's its bytes,
 * in a module without 16-bit integers), and a pointer or bool has one part, the integer that stands for it in memory.
 * So an access that does not fit as a whole can always be split until its parts do. */
#pragma once

#include "core/build/builder.h"

/* 0 for a byte, an opaque type, or an array whose length is not fixed. */
uint32_t spvl_part_count(spvl_module *m, spvl_id type);
/* The same, for a caller that will visit them all. Parts that fold away make no instructions, and so have a limit of
 * their own, which this enforces. */
uint32_t spvl_parts_to_visit(spvl_module *m, spvl_id type);
spvl_id spvl_part_type(spvl_module *m, spvl_id type, uint32_t index);
int64_t spvl_part_offset(spvl_module *m, spvl_id type, uint32_t index);
spvl_id spvl_take_part(spvl_builder *b, spvl_id value, uint32_t index);
spvl_id spvl_join_parts(spvl_builder *b, spvl_id type, const spvl_operand *parts);

/* The unsigned integer type that is as large as a scalar type. */
spvl_id spvl_bits_type(spvl_module *m, spvl_id scalar);
/* Whether spvl_reinterpret can go from one to the other: both are scalars or vectors, of the same extent. */
bool spvl_can_reinterpret(spvl_module *m, spvl_id from, spvl_id to);
/* The value of `type` that has the same bytes as `value`. */
spvl_id spvl_reinterpret(spvl_builder *b, spvl_id value, spvl_id type);

/* Writes the bytes of a constant. Returns false if some are not known yet, as a specialization constant's are not. */
bool spvl_write_constant(spvl_module *m, spvl_id constant, uint8_t *bytes);
/* The constant of `type`, which holds no pointer, that has these bytes. */
spvl_id spvl_read_constant(spvl_module *m, spvl_id type, const uint8_t *bytes);
