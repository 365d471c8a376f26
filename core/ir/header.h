/* What a module declares ahead of its types: capabilities, extensions, imports and entry points. */
#pragma once

#include "core/ir/module.h"

bool spvl_has_capability(const spvl_module *m, SpvCapability capability);
/* `cause` may be NULL. It is remembered as the reason for the capability. */
void spvl_add_capability(spvl_module *m, SpvCapability capability, const spvl_inst *cause);
void spvl_remove_capability(spvl_module *m, SpvCapability capability);

bool spvl_has_extension(const spvl_module *m, const char *name);

/* Adds the extension if the module is older than `version`, which made it part of SPIR-V. */
void spvl_add_extension_before(spvl_module *m, const char *name, uint32_t version);
void spvl_remove_extension(spvl_module *m, const char *name);

/* Finds or adds the import of an extended instruction set. */
spvl_id spvl_import(spvl_module *m, const char *name);

static inline spvl_function *spvl_entry_function(const spvl_module *m, const spvl_inst *entry_point)
{
    return spvl_function_of(m, entry_point->args[1]);
}

static inline const char *spvl_entry_name(const spvl_inst *entry_point)
{
    return spvl_string_arg(entry_point, 2);
}

/* The operand at which the entry point's list of variables starts. */
static inline uint32_t spvl_entry_interface_start(const spvl_inst *entry_point)
{
    return 2 + spvl_string_words(spvl_entry_name(entry_point));
}

/* A NULL name stands for any. */
bool spvl_has_entry_point(const spvl_module *m, const char *name);

/* `operands` are the entry point's function, the mode, and the mode's own. */
void spvl_add_execution_mode(spvl_module *m, const spvl_operand *operands, uint32_t count);

/* Removes the execution modes of functions that are no longer entry points. */
void spvl_remove_stray_modes(spvl_module *m);

/* The size of a pointer in bytes. A Logical module does not say, and gets 8. */
static inline uint32_t spvl_pointer_size(const spvl_module *m)
{
    return m->addressing == SpvAddressingModelPhysical32 ? 4 : 8;
}
