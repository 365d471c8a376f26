#include "core/analysis/uses.h"

/* Without `users` it counts. With them it fills each list from its end, which leaves `first` at its start. */
static void scan_list(const spvl_module *m, spvl_uses *uses, const spvl_inst *list)
{
    for (spvl_inst *inst = list->prev; inst != list; inst = inst->prev) {
        if (!inst->type && !inst->block)
            continue;
        SPVL_EACH_ID_OPERAND (i, inst) {
            uint32_t *first = &uses->first[spvl_arg(m, inst, i)];
            if (uses->users)
                uses->users[--*first] = inst;
            else
                ++*first;
        }
    }
}

static void scan_module(const spvl_module *m, spvl_uses *uses)
{
    for (const spvl_function *f = m->last_function; f; f = f->prev)
        for (const spvl_block *block = f->last; block; block = block->prev)
            scan_list(m, uses, &block->label);
    scan_list(m, uses, &m->sections[SPVL_GLOBALS]);
}

spvl_uses spvl_find_uses(spvl_module *m)
{
    spvl_uses uses = {.first = SPVL_NEW(&m->pass_arena, uint32_t, m->ids.count + 1)};
    scan_module(m, &uses);
    for (spvl_id id = 1; id <= m->ids.count; id++)
        uses.first[id] += uses.first[id - 1];
    uses.users = SPVL_NEW(&m->pass_arena, spvl_inst *, uses.first[m->ids.count]);
    scan_module(m, &uses);
    return uses;
}
