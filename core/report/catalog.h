/* What each diagnostic code means. */
#pragma once

/* The way out of the problem, in a sentence. NULL if there is no such code. */
const char *spvl_help_for(const char *code);
