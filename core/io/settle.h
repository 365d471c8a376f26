#pragma once

#include "core/ir/module.h"

/* Verifies a module that was just read, and brings it into the form that every pass relies on. */
void spvl_settle_module(spvl_module *m);
