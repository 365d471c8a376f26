/* What each diagnostic code means. The build makes the catalog from docs/diagnostics.md. */
#pragma once

typedef struct spvl_catalog_entry {
    const char *code;
    const char *rule, *help;
    const char *mend; /* What the passes do about a module that breaks the rule, or NULL if they cannot mend it. */
    const char *explanation;
} spvl_catalog_entry;

/* An entry of NULLs if there is no such code. */
spvl_catalog_entry spvl_look_up_code(const char *code);
