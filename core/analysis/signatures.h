#pragma once

#include "core/ir/module.h"

/* What is wrong with the kinds and types of an instruction's operands, or NULL. All of its ids must be defined.
 * It knows the instructions that passes look inside; the others only ever pass through. */
const char *spvl_signature_problem(spvl_module *m, const spvl_inst *inst);

/* The part of that check for instructions on numbers and bools. It accepts any other. */
bool spvl_is_valid_arithmetic(const spvl_module *m, const spvl_inst *inst);
