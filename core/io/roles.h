/* Which words of the input are ids. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_classified {
    const uint8_t *roles; /* The spvl_word_role of each word. */
    spvl_id highest_id;
    uint32_t instruction_count;
} spvl_classified;

/* Parses the input, or fails if it is malformed. The roles last for the pass. */
spvl_classified spvl_classify_input_words(spvl_module *m);
