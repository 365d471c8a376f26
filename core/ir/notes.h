/* Notes: the names and decorations of an id. Each is an instruction whose first operand is that id. */
#pragma once

#include "core/ir/module.h"

#define SPVL_EACH_NOTE(note, m, id) for (spvl_inst *note = (m)->ids.at[id].notes; note; (note) = (note)->next)

/* Returns false, and adds nothing, if the id already has that very note. */
bool spvl_attach_note(spvl_module *m, spvl_inst *note);
void spvl_copy_notes(spvl_module *m, spvl_id from, spvl_id to);

/* False only if no id has it. */
static inline bool spvl_may_have_decoration(const spvl_module *m, SpvDecoration decoration)
{
    return m->decorations_seen[decoration % SPVL_LENGTH(m->decorations_seen)];
}

const spvl_inst *spvl_search_decorations(const spvl_module *m, spvl_id id, SpvDecoration decoration);

/* The decoration's first extra operand is args[2]. NULL if there is none. */
static inline const spvl_inst *spvl_find_decoration(const spvl_module *m, spvl_id id, SpvDecoration decoration)
{
    return spvl_may_have_decoration(m, decoration) ? spvl_search_decorations(m, id, decoration) : NULL;
}

/* The decoration's one literal, or `otherwise`. */
uint32_t spvl_decoration_value(const spvl_module *m, spvl_id id, SpvDecoration decoration, uint32_t otherwise);
bool spvl_is_decorated(const spvl_module *m, spvl_id id);
bool spvl_has_param_attribute(const spvl_module *m, spvl_id id, SpvFunctionParameterAttribute attribute);
/* The name in the id's LinkageAttributes if they are of that type; otherwise NULL. */
const char *spvl_linkage_name(const spvl_module *m, spvl_id id, SpvLinkageType type);

void spvl_decorate(spvl_module *m, spvl_id id, SpvDecoration decoration);
void spvl_decorate_with(spvl_module *m, spvl_id id, SpvDecoration decoration, uint32_t value);
void spvl_set_binding(spvl_module *m, spvl_id variable, uint32_t set, uint32_t binding);
void spvl_set_member_offset(spvl_module *m, spvl_id type, uint32_t member, uint32_t offset);
void spvl_undecorate(spvl_module *m, spvl_id id, SpvDecoration decoration);

/* The id's OpName, or NULL. */
const char *spvl_name_of(const spvl_module *m, spvl_id id);
/* A NULL name sets nothing. */
void spvl_set_name(spvl_module *m, spvl_id id, const char *name);

static inline bool spvl_note_is_name(const spvl_inst *note)
{
    return note->op == SpvOpName || note->op == SpvOpMemberName;
}

static inline bool spvl_note_decorates_id(const spvl_inst *note)
{
    return note->op == SpvOpDecorate || note->op == SpvOpDecorateId || note->op == SpvOpDecorateString;
}
