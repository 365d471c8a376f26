/* Our calls into SPIRV-Tools. Each frees what it got from there before it can fail. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_words {
    const uint32_t *at;
    size_t count;
} spvl_words;

/* The length of the instruction that starts at `at`: 0 at the end, and if its length is wrong. */
static inline uint32_t spvl_length_at(spvl_words words, size_t at)
{
    return at < words.count && words.at[at] >> 16 <= words.count - at ? words.at[at] >> 16 : 0;
}

typedef enum spvl_word_role {
    SPVL_WORD_KEYWORD, /* A literal on which the rest of the instruction may depend. */
    SPVL_WORD_NUMBER,
    SPVL_WORD_ID,
    SPVL_WORD_TYPE,
    SPVL_WORD_RESULT
} spvl_word_role;

static inline bool spvl_word_is_id(uint8_t role)
{
    return role >= SPVL_WORD_ID;
}

bool spvl_parses(spvl_module *m, spvl_words words);
/* Sets the spvl_word_role of each word, in zeroed `roles`. Returns the parser's complaint, or NULL. */
const char *spvl_parse_roles(spvl_module *m, spvl_words words, uint8_t *roles);
/* The words last as long as the module. Fails if the text is malformed. */
uint32_t *spvl_assemble(spvl_module *m, const char *text, size_t *word_count);
/* The text lasts for the pass. `options` are spv_binary_to_text_options_t flags. */
const char *spvl_disassemble(spvl_module *m, spvl_words words, uint32_t options);
/* The validator's complaint, which lasts for the pass, or NULL if it has none. */
const char *spvl_validate(spvl_module *m, spvl_words words, spv_target_env env);
