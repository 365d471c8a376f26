/* Tracing an instruction back to the input. What is returned belongs to the report. */
#pragma once

#include "core/ir/module.h"

/* A site with what only the library needs to know of it. Every site that we hand out is part of one. */
typedef struct spvl_place {
    spvl_site site;
    uint32_t origin;
    bool is_unprinted; /* Of a diagnostic that is one of too many alike: it gets no excerpt and no message. */
} spvl_place;

static inline spvl_place *spvl_place_of(const spvl_site *site)
{
    return (spvl_place *)site;
}

/* Stands for the instruction at an origin, wherever only the origin is read. */
#define SPVL_AT_ORIGIN(number) (&(const spvl_inst){.origin = (number)})

/* `inst` may be NULL. */
const spvl_site *spvl_site_of(spvl_module *m, const spvl_inst *inst);
/* The name that the input gave the function or variable with this input id, demangled; or else "%12". */
const char *spvl_function_name(spvl_module *m, spvl_id function);
/* Likewise, but NULL if there is none. */
const char *spvl_source_name(spvl_module *m, spvl_id id);
