#pragma once

#include "core/ir/module.h"

/* Gives the site of each diagnostic and note its source line and the text of its instruction. */
void spvl_add_excerpts(spvl_module *m);
