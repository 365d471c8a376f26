#include "core/report/catalog.h"

#include "core/support/arena.h"
#include "spvlegalize.h"

static const spvl_catalog_entry catalog[] = {
#include "generated/catalog.inc"
};

spvl_catalog_entry spvl_look_up_code(const char *code)
{
    for (size_t i = 0; i < SPVL_LENGTH(catalog); i++)
        if (strcmp(catalog[i].code, code) == 0)
            return catalog[i];
    return (spvl_catalog_entry){0};
}

const char *spvl_explain(const char *code)
{
    return spvl_look_up_code(code).explanation;
}
