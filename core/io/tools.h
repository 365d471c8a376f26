/* Our calls into SPIRV-Tools. Each frees what it got from there before it can fail. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_words {
    const uint32_t *at;
    size_t count;
} spvl_words;

typedef enum spvl_word_role { SPVL_WORD_LITERAL, SPVL_WORD_ID, SPVL_WORD_TYPE, SPVL_WORD_RESULT } spvl_word_role;

/* Parses the input, and returns the spvl_word_role of each of its words. Fails if it is malformed. */
const uint8_t *spvl_classify_input_words(spvl_module *m);
/* The words belong to the report. Fails if the text is malformed. */
uint32_t *spvl_assemble(spvl_module *m, const char *text, size_t *word_count);
/* The text lasts for the pass. `options` are spv_binary_to_text_options_t flags. */
const char *spvl_disassemble(spvl_module *m, spvl_words words, uint32_t options);
/* The validator's complaint, which lasts for the pass, or NULL if it has none. */
const char *spvl_validate(spvl_module *m, spvl_words words, spv_target_env env);
