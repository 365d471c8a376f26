#include "core/ir/header.h"

static spvl_inst *find_capability(const spvl_module *m, SpvCapability capability)
{
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_CAPABILITIES])
        if (inst->args[0] == (uint32_t)capability)
            return inst;
    return NULL;
}

bool spvl_has_capability(const spvl_module *m, SpvCapability capability)
{
    return find_capability(m, capability) != NULL;
}

void spvl_add_capability(spvl_module *m, SpvCapability capability, const spvl_inst *cause)
{
    if (find_capability(m, capability))
        return;
    spvl_inst *inst = spvl_new_inst(m, SpvOpCapability, 0, SPVL_OPERANDS(SPVL_LITERAL(capability)));
    inst->origin = cause ? cause->origin : 0;
    spvl_insert_before(&m->sections[SPVL_CAPABILITIES], inst);
}

void spvl_remove_capability(spvl_module *m, SpvCapability capability)
{
    SPVL_EACH_IN_LIST (inst, &m->sections[SPVL_CAPABILITIES])
        if (inst->args[0] == (uint32_t)capability)
            spvl_remove(inst);
}

static spvl_inst *find_named(const spvl_module *m, spvl_section section, const char *name)
{
    SPVL_EACH_IN_LIST (inst, &m->sections[section])
        if (strcmp(spvl_string_arg(inst, 0), name) == 0)
            return inst;
    return NULL;
}

static spvl_inst *add_named(spvl_module *m, spvl_section section, SpvOp op, const char *name)
{
    spvl_operands operands = {0};
    spvl_push_string(&m->pass_arena, &operands, name);
    spvl_inst *inst = spvl_new_inst(m, op, 0, operands.at, operands.count);
    spvl_insert_before(&m->sections[section], inst);
    return inst;
}

bool spvl_has_extension(const spvl_module *m, const char *name)
{
    return find_named(m, SPVL_EXTENSIONS, name) != NULL;
}

void spvl_add_extension_before(spvl_module *m, const char *name, uint32_t version)
{
    if (m->version < version && !spvl_has_extension(m, name))
        add_named(m, SPVL_EXTENSIONS, SpvOpExtension, name);
}

void spvl_remove_extension(spvl_module *m, const char *name)
{
    for (spvl_inst *inst; (inst = find_named(m, SPVL_EXTENSIONS, name));)
        spvl_remove(inst);
}

spvl_id spvl_import(spvl_module *m, const char *name)
{
    const spvl_inst *found = find_named(m, SPVL_IMPORTS, name);
    return found ? found->id : spvl_define(m, add_named(m, SPVL_IMPORTS, SpvOpExtInstImport, name));
}

bool spvl_has_entry_point(const spvl_module *m, const char *name)
{
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        if (!name || strcmp(spvl_entry_name(entry_point), name) == 0)
            return true;
    return false;
}

void spvl_add_execution_mode(spvl_module *m, const spvl_operand *operands, uint32_t count)
{
    spvl_insert_before(&m->sections[SPVL_EXECUTION_MODES], spvl_new_inst(m, SpvOpExecutionMode, 0, operands, count));
}

void spvl_remove_stray_modes(spvl_module *m)
{
    SPVL_EACH_FUNCTION (f, m)
        f->def->mark = false;
    SPVL_EACH_IN_LIST (entry_point, &m->sections[SPVL_ENTRY_POINTS])
        spvl_arg_def(m, entry_point, 1)->mark = true;
    SPVL_EACH_IN_LIST (mode, &m->sections[SPVL_EXECUTION_MODES])
        if (!spvl_arg_def(m, mode, 0)->mark)
            spvl_remove(mode);
}
