#pragma once

#include "core/support/options.h"

const spvl_options *spvl_default_options(void);
