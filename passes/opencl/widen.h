/* Holding integers in a wider type, with the spare bits kept zero. */
#pragma once

#include "core/ir/module.h"

/* Gives integers of widths other than 8, 16, 32 and 64, which LLVM's optimizer makes, the next wider type. Their loads
 * and stores still touch the same bytes. */
void spvl_widen_odd_integers(spvl_module *m);

/* Whether spvl_hold_in_words can take an instruction that involves narrow integers. */
bool spvl_works_in_words(const spvl_module *m, const spvl_inst *inst);
/* Makes the integers of this width 32-bit ones, in variables too. Nothing may depend on the bytes of those. */
void spvl_hold_in_words(spvl_module *m, uint32_t width);
