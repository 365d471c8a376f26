/* Use lists, built on demand. They describe the module as it was then. */
#pragma once

#include "core/ir/module.h"

/* The users of id `i` are users[first[i]] up to, but not including, users[first[i + 1]]. */
typedef struct spvl_uses {
    uint32_t *first;
    spvl_inst **users;
} spvl_uses;

/* Covers the code and the globals that are values. Lasts for the pass. */
spvl_uses spvl_find_uses(spvl_module *m);
