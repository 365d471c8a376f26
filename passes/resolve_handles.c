/* resolve-handles: turns a choice between images or samplers into a choice between pointers to them.
 *
 * Vulkan allows neither, but resolve-pointer-phis removes the second. A combined image and sampler that the shader
 * puts together itself is chosen as two pointers, and put together again at each use. */
#include "passes/passes.h"

#include "core/build/builder.h"
#include "core/build/simplify.h"
#include "core/ir/notes.h"
#include "core/report/report.h"

/* Where a handle is loaded from. `sampler` is 0 unless it is made of two. */
typedef struct source {
    spvl_id handle, sampler;
} source;

typedef struct resolver {
    spvl_module *m;
    SPVL_VEC(const source *) sources; /* A table by the id of a handle. */
    spvl_insts choices;
} resolver;

static const source *source_of(const resolver *r, const spvl_inst *inst, uint32_t operand)
{
    return SPVL_GET(r->sources, spvl_arg(r->m, inst, operand));
}

static void set_source(resolver *r, const spvl_inst *inst, source from)
{
    source *kept = SPVL_NEW(&r->m->pass_arena, source, 1);
    *kept = from;
    SPVL_SET(&r->m->pass_arena, r->sources, inst->id, kept);
}

static bool is_choice(const spvl_module *m, const spvl_inst *inst)
{
    return (inst->op == SpvOpPhi || inst->op == SpvOpSelect) && spvl_is_handle(m, inst->type);
}

static bool is_option(const spvl_inst *choice, uint32_t operand)
{
    return choice->op == SpvOpPhi ? operand % 2 == 0 : operand > 0;
}

static spvl_id add_pointer_choice(spvl_module *m, spvl_inst *choice, spvl_id like)
{
    spvl_inst *copy = spvl_clone_inst(m, choice);
    copy->type = spvl_type_of(m, like);
    spvl_undecorate(m, copy->id, SpvDecorationNonUniform);
    spvl_insert_before(choice, copy);
    return copy->id;
}

/* Blocks are in order, so some option has its source by now, unless all that come first are undefined. */
static bool start_choice(resolver *r, spvl_inst *choice)
{
    for (uint32_t i = 0; i < choice->count; i++) {
        const source *like = is_option(choice, i) ? source_of(r, choice, i) : NULL;
        if (!like)
            continue;
        spvl_id handle = add_pointer_choice(r->m, choice, like->handle);
        set_source(r, choice, (source){handle, like->sampler ? add_pointer_choice(r->m, choice, like->sampler) : 0});
        SPVL_PUSH(&r->m->pass_arena, r->choices, choice);
        return true;
    }
    return false;
}

static bool loads_descriptor(const spvl_module *m, const spvl_inst *inst)
{
    return inst->op == SpvOpLoad &&
           spvl_storage_class(m, spvl_arg_type(m, inst, 0)) == SpvStorageClassUniformConstant &&
           spvl_pointee(m, spvl_arg_type(m, inst, 0)) == inst->type;
}

static bool find_source(resolver *r, spvl_inst *inst)
{
    spvl_module *m = r->m;
    if (!spvl_is_handle(m, inst->type) || SPVL_GET(r->sources, inst->id))
        return false;
    if (is_choice(m, inst))
        return start_choice(r, inst);
    const source *first = SPVL_GET(r->sources, spvl_first_id(m, inst));
    if (loads_descriptor(m, inst))
        set_source(r, inst, (source){spvl_arg(m, inst, 0), 0});
    else if (inst->op == SpvOpSampledImage && first && source_of(r, inst, 1))
        set_source(r, inst, (source){first->handle, source_of(r, inst, 1)->handle});
    else if (first && (inst->op == SpvOpCopyObject || inst->op == SpvOpImage))
        set_source(r, inst, (source){first->handle, inst->op == SpvOpImage ? 0 : first->sampler});
    return SPVL_GET(r->sources, inst->id) != NULL;
}

static void finish_choice(const resolver *r, const spvl_inst *choice)
{
    spvl_module *m = r->m;
    const source *own = r->sources.at[choice->id];
    spvl_inst *handle = spvl_def(m, own->handle), *sampler = spvl_def(m, own->sampler);
    for (uint32_t i = 0; i < choice->count; i++) {
        if (!is_option(choice, i))
            continue;
        const source *option = source_of(r, choice, i);
        if (option ? !option->sampler != !own->sampler ||
                         spvl_pointee(m, spvl_type_of(m, option->handle)) != spvl_pointee(m, handle->type)
                   : spvl_arg_def(m, choice, i)->op != SpvOpUndef)
            spvl_fail(m, "handle-choice", choice, "cannot trace these images or samplers to variables of one kind");
        handle->args[i] = option ? option->handle : spvl_undef(m, handle->type);
        if (own->sampler)
            sampler->args[i] = option ? option->sampler : spvl_undef(m, sampler->type);
    }
    SPVL_RECORD(m, choice, "resolved-handle", "replaced a choice of images or samplers by a choice of their variables");
}

static spvl_id rebuild(spvl_builder *b, const source *from, spvl_id type)
{
    spvl_id handle = spvl_load(b, from->handle, SPVL_PLAIN_ACCESS);
    if (from->sampler)
        return SPVL_BUILD(b, SpvOpSampledImage, type, handle, spvl_load(b, from->sampler, SPVL_PLAIN_ACCESS));
    return spvl_type_of(b->m, handle) == type ? handle : SPVL_BUILD(b, SpvOpImage, type, handle);
}

static bool is_chosen(const spvl_module *m, spvl_id pointer)
{
    return spvl_op_of(m, pointer) == SpvOpPhi || spvl_op_of(m, pointer) == SpvOpSelect;
}

/* A combined handle must also be made in the block that uses it, which inlining may have undone. */
static void rebuild_operands(const resolver *r, spvl_inst *inst)
{
    spvl_module *m = r->m;
    if (SPVL_GET(r->sources, inst->id) || spvl_is_debug_inst(m, inst))
        return;
    SPVL_EACH_ID_OPERAND (i, inst) {
        const source *from = source_of(r, inst, i);
        spvl_builder b = spvl_before(m, inst);
        if (from && (is_chosen(m, from->handle) || is_chosen(m, from->sampler)))
            inst->args[i] = rebuild(&b, from, spvl_arg_type(m, inst, i));
    }
}

static bool has_choice(const spvl_module *m, const spvl_function *f)
{
    SPVL_EACH_IN_FUNCTION (inst, f)
        if (is_choice(m, inst))
            return true;
    return false;
}

void spvl_resolve_handles(spvl_module *m)
{
    resolver r = {.m = m};
    SPVL_EACH_FUNCTION (f, m) {
        if (!spvl_may_have_handles(m) || !has_choice(m, f))
            continue;
        for (bool found_more = true; found_more;) {
            found_more = false;
            SPVL_EACH_IN_FUNCTION (inst, f)
                found_more |= find_source(&r, inst);
        }
        while (r.choices.count)
            finish_choice(&r, SPVL_POP(r.choices));
        SPVL_EACH_IN_FUNCTION (inst, f)
            rebuild_operands(&r, inst);
        spvl_remove_dead_code(m, f);
        m->has_only_plain_pointers = false;
    }
}
