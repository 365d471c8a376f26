/* Which words of the input are ids. */
#pragma once

#include "core/ir/module.h"

/* Parses the input, and returns the spvl_word_role of each of its words. Fails if it is malformed. */
const uint8_t *spvl_classify_input_words(spvl_module *m);
