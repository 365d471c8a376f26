/* Splitting OpCopyMemory and OpCopyMemorySized into loads and stores. The ranges may overlap, as memmove's may. */
#pragma once

#include "core/build/builder.h"

/* The number of bytes, as a value. */
spvl_id spvl_copy_size(spvl_module *m, const spvl_inst *copy);
/* How a side of the copy is accessed: 0 is the target and 1 the source. The alignment is always given. */
spvl_memory_access spvl_copy_access(spvl_module *m, const spvl_inst *copy, uint32_t side);
/* Whether the copy reads from a constant whose bytes are all zero. */
bool spvl_copies_zeros(spvl_module *m, const spvl_inst *copy);
/* Replaces a copy of a small constant size by straight-line code. Returns false for any other. */
bool spvl_unroll_copy(spvl_module *m, spvl_inst *copy);
