#pragma once

#include "core/ir/module.h"

/* Turns each vector of pointers into one of addresses. It runs before the code is verified, and trusts none of it. */
void spvl_mend_pointer_vectors(spvl_module *m);
