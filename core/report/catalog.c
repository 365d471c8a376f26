#include "core/report/catalog.h"

#include "core/support/arena.h"
#include "spvlegalize.h"

static const struct {
    const char *code, *help;
} catalog[] = {
    {"malformed", "run spirv-val on the module, and report the fault to the frontend that made it"},
    {"recursion", "rewrite the function as a loop"},
    {"unknown-pointer", "store an index instead of a pointer"},
};

const char *spvl_help_for(const char *code)
{
    for (size_t i = 0; i < SPVL_LENGTH(catalog); i++)
        if (strcmp(catalog[i].code, code) == 0)
            return catalog[i].help;
    return NULL;
}

const char *spvl_explain(const char *code)
{
    return spvl_help_for(code);
}
