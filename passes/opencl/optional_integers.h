/* What the files of avoid-optional-integers share. */
#pragma once

#include "core/ir/module.h"

/* Whether the result or an operand is an integer, or a vector of them, of this width. */
bool spvl_involves_integers_of(const spvl_module *m, const spvl_inst *inst, uint32_t width);
/* Whether the instruction passes values on without looking at their bits. */
bool spvl_only_carries(const spvl_inst *inst);

/* Whether spvl_make_longs_pairs can and should take an instruction that involves 64-bit integers. */
bool spvl_works_on_pairs(const spvl_module *m, const spvl_inst *inst);
void spvl_make_longs_pairs(spvl_module *m);
