#include "core/ir/notes.h"

/* Duplicates are written side by side. Looking no further keeps a struct of many members linear. */
enum { DUPLICATE_SEARCH_LENGTH = 32 };

static bool same_note(const spvl_inst *a, const spvl_inst *b)
{
    return a->op == b->op && a->count == b->count && memcmp(a->args, b->args, a->count * sizeof *a->args) == 0;
}

bool spvl_attach_note(spvl_module *m, spvl_inst *note)
{
    spvl_inst **first = &m->ids.at[note->args[0]].notes;
    const spvl_inst *other = *first;
    for (int i = 0; other && i < DUPLICATE_SEARCH_LENGTH; i++, other = other->next)
        if (same_note(note, other))
            return false;
    note->next = *first;
    *first = note;
    if (spvl_note_decorates_id(note))
        m->decorations_seen[note->args[1] % SPVL_LENGTH(m->decorations_seen)] = true;
    return true;
}

void spvl_copy_notes(spvl_module *m, spvl_id from, spvl_id to)
{
    SPVL_EACH_NOTE (note, m, from) {
        spvl_inst *copy = spvl_clone_inst(m, note);
        copy->args[0] = to;
        spvl_attach_note(m, copy);
    }
}

static bool is_decoration(const spvl_inst *note, SpvDecoration decoration)
{
    return spvl_note_decorates_id(note) && note->args[1] == (uint32_t)decoration;
}

const spvl_inst *spvl_search_decorations(const spvl_module *m, spvl_id id, SpvDecoration decoration)
{
    SPVL_EACH_NOTE (note, m, id)
        if (is_decoration(note, decoration))
            return note;
    return NULL;
}

uint32_t spvl_decoration_value(const spvl_module *m, spvl_id id, SpvDecoration decoration, uint32_t otherwise)
{
    const spvl_inst *note = spvl_find_decoration(m, id, decoration);
    return note ? note->args[2] : otherwise;
}

bool spvl_is_decorated(const spvl_module *m, spvl_id id)
{
    SPVL_EACH_NOTE (note, m, id)
        if (!spvl_note_is_name(note))
            return true;
    return false;
}

bool spvl_has_param_attribute(const spvl_module *m, spvl_id id, SpvFunctionParameterAttribute attribute)
{
    SPVL_EACH_NOTE (note, m, id)
        if (is_decoration(note, SpvDecorationFuncParamAttr) && note->args[2] == (uint32_t)attribute)
            return true;
    return false;
}

const char *spvl_linkage_name(const spvl_module *m, spvl_id id, SpvLinkageType type)
{
    const spvl_inst *note = spvl_find_decoration(m, id, SpvDecorationLinkageAttributes);
    return note && note->args[note->count - 1] == (uint32_t)type ? spvl_string_arg(note, 2) : NULL;
}

void spvl_decorate(spvl_module *m, spvl_id id, SpvDecoration decoration)
{
    spvl_attach_note(m, spvl_new_inst(m, SpvOpDecorate, 0, SPVL_OPERANDS(id, SPVL_LITERAL(decoration))));
}

void spvl_decorate_with(spvl_module *m, spvl_id id, SpvDecoration decoration, uint32_t value)
{
    spvl_attach_note(
        m, spvl_new_inst(m, SpvOpDecorate, 0, SPVL_OPERANDS(id, SPVL_LITERAL(decoration), SPVL_LITERAL(value))));
}

void spvl_set_binding(spvl_module *m, spvl_id variable, uint32_t set, uint32_t binding)
{
    spvl_decorate_with(m, variable, SpvDecorationDescriptorSet, set);
    spvl_decorate_with(m, variable, SpvDecorationBinding, binding);
}

void spvl_set_member_offset(spvl_module *m, spvl_id type, uint32_t member, uint32_t offset)
{
    spvl_attach_note(m, spvl_new_inst(m, SpvOpMemberDecorate, 0,
                                      SPVL_OPERANDS(type, SPVL_LITERAL(member), SPVL_LITERAL(SpvDecorationOffset),
                                                    SPVL_LITERAL(offset))));
}

void spvl_undecorate(spvl_module *m, spvl_id id, SpvDecoration decoration)
{
    spvl_inst **link = &m->ids.at[id].notes;
    while (spvl_may_have_decoration(m, decoration) && *link) {
        if (is_decoration(*link, decoration))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

const char *spvl_name_of(const spvl_module *m, spvl_id id)
{
    SPVL_EACH_NOTE (note, m, id)
        if (note->op == SpvOpName && *spvl_string_arg(note, 1))
            return spvl_string_arg(note, 1);
    return NULL;
}

void spvl_set_name(spvl_module *m, spvl_id id, const char *name)
{
    if (!name)
        return;
    spvl_operands operands = {0};
    SPVL_PUSH(&m->pass_arena, operands, id);
    spvl_push_string(&m->pass_arena, &operands, name);
    spvl_attach_note(m, spvl_new_inst(m, SpvOpName, 0, operands.at, operands.count));
}
