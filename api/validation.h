/* Asking the SPIRV-Tools validator, and telling the input's faults from ours. */
#pragma once

#include "core/io/tools.h"

static inline spvl_words spvl_input_words(const spvl_module *m)
{
    return (spvl_words){m->input, m->input_word_count};
}

/* The complaint, or NULL if there is none or the caller wants no validation. */
const char *spvl_validate_for_target(spvl_module *m, spvl_words words);
/* Fails if the validator rejects the module. The words belong to the report. */
spvl_words spvl_write_valid_module(spvl_module *m);
