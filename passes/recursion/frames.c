/* What a frame holds: one element of an array for each variable, and for each value that outlives a call. */
#include "passes/recursion/recursion.h"

#include "core/analysis/cfg.h"
#include "core/analysis/structure.h"
#include "core/build/ssa.h"
#include "core/ir/layout.h"
#include "core/pointers/copy.h"
#include "core/pointers/points_to.h"
#include "core/pointers/pool.h"
#include "core/pointers/roots.h"
#include "core/report/report.h"
#include "core/support/limits.h"
#include "core/support/numbers.h"

static void measure_copy(spvl_module *m, const spvl_points_to *analysis, const spvl_inst *copy)
{
    uint64_t size = 0;
    if (!spvl_constant_bits(m, spvl_copy_size(m, copy), &size) || size > SPVL_MAX_OBJECT_BYTES)
        return;
    for (uint32_t side = 0; side < 2; side++) {
        SPVL_EACH_REFERENT (r, spvl_referents_of(analysis, spvl_arg(m, copy, side))) {
            spvl_object *object = &analysis->objects.at[r->object];
            if (r->step == 0 && r->residue == 0)
                object->extent = SPVL_MAX(object->extent, (int64_t)size);
        }
    }
}

/* clang 22 can declare a variable too small. Later passes mend that, but could not once frames lie side by side. */
spvl_extents spvl_measure_variables(spvl_module *m)
{
    spvl_extents extents = {0};
    if (!spvl_is_kernel(m))
        return extents;
    spvl_points_to analysis = spvl_analyse_pointers(m, SPVL_WHOLE_MODULE);
    SPVL_EACH_IN_MODULE (inst, m)
        if (spvl_op_is_copy((SpvOp)inst->op))
            measure_copy(m, &analysis, inst);
    SPVL_EACH (i, analysis.objects)
        if (analysis.objects.at[i].root)
            SPVL_SET(&m->pass_arena, extents, analysis.objects.at[i].root->id, analysis.objects.at[i].extent);
    return extents;
}

/* Each element of its array must be as large and as well aligned as the variable. */
static void pad_variable(spvl_module *m, spvl_inst *variable, int64_t extent)
{
    spvl_id type = spvl_pointee(m, variable->type);
    uint64_t declared = (uint64_t)spvl_size_of(m, type);
    uint64_t size = spvl_round_up(SPVL_MAX(declared, (uint64_t)extent), spvl_variable_alignment(m, variable));
    if (size == declared || size > SPVL_MAX_OBJECT_BYTES || spvl_holds(m, type, SPVL_HOLDS_OPAQUE))
        return;
    spvl_id words =
        spvl_array_type(m, spvl_uint_type(m, 32), (uint32_t)(spvl_round_up(size, SPVL_WORD_SIZE) / SPVL_WORD_SIZE));
    spvl_builder b = spvl_after(m, variable);
    spvl_id padded = spvl_add_variable_like(m, variable, SpvStorageClassFunction, words, 0)->id;
    spvl_replace(m, variable, spvl_cast_pointer(&b, padded, variable->type));
}

static bool is_whole_access(const spvl_module *m, const spvl_inst *inst, uint32_t operand)
{
    return (inst->op == SpvOpLoad || inst->op == SpvOpStore) && operand == 0 &&
           spvl_accessed_type(m, inst, 0) == spvl_pointee(m, spvl_arg_type(m, inst, 0));
}

void spvl_prepare_frame(spvl_module *m, spvl_function *f, const spvl_extents *extents)
{
    spvl_drop_merges(f);
    spvl_order_blocks(m, f);
    SPVL_EACH_IN_LIST (variable, &f->variables)
        variable->mark = false;
    SPVL_EACH_IN_FUNCTION (inst, f) {
        if (spvl_is_debug_inst(m, inst))
            spvl_remove(inst);
        SPVL_EACH_ID_OPERAND (i, inst)
            spvl_arg_def(m, inst, i)->mark |= !is_whole_access(m, inst, i);
    }
    spvl_insts values = {0}, in_memory = {0};
    SPVL_EACH_IN_LIST (variable, &f->variables) {
        spvl_insts *kind = variable->mark ? &in_memory : &values;
        SPVL_PUSH(&m->pass_arena, *kind, variable);
    }
    spvl_promote_variables(m, f, values);
    SPVL_EACH (i, in_memory)
        pad_variable(m, in_memory.at[i], SPVL_GET(*extents, in_memory.at[i]->id));
}

spvl_inst *spvl_add_frame_array(spvl_module *m, spvl_function *f, spvl_id element, uint32_t origin)
{
    const spvl_inst at = {.origin = origin};
    uint32_t frames = m->options->max_recursion_depth;
    if (spvl_holds(m, element, SPVL_HOLDS_OPAQUE))
        spvl_fail(m, "unsupported", &at,
                  "an image, sampler or other opaque value changes from call to call, and a stack cannot hold it");
    if (spvl_size_of(m, element) > SPVL_MAX_OBJECT_BYTES / frames)
        spvl_fail(m, "limit", &at, "a stack of %u frames is larger than the limit of %d bytes", frames,
                  SPVL_MAX_OBJECT_BYTES);
    spvl_inst *array = spvl_add_local_variable(m, f, spvl_array_type(m, element, frames));
    array->origin = origin;
    return array;
}

spvl_id spvl_frame_element(spvl_builder *b, const spvl_inst *array, spvl_id frame)
{
    spvl_id element = spvl_member_type(b->m, spvl_pointee(b->m, array->type), 0);
    return SPVL_BUILD(b, SpvOpAccessChain, spvl_pointer_type(b->m, SpvStorageClassFunction, element), array->id, frame);
}

typedef struct saver {
    spvl_module *m;
    spvl_cfg cfg;
    spvl_id frame;
    spvl_insts arrays; /* A table by the id of the value that each holds. */
} saver;

/* A pointer is cheaper to derive again than to keep in memory, and a handle cannot be kept there at all. */
static bool is_computed_again(spvl_module *m, const spvl_inst *def)
{
    if (def->op == SpvOpLoad)
        return spvl_is_handle(m, def->type) &&
               spvl_storage_class(m, spvl_arg_type(m, def, 0)) == SpvStorageClassUniformConstant;
    return def->op == SpvOpSampledImage || def->op == SpvOpImage || def->op == SpvOpImageTexelPointer ||
           spvl_is_derived_pointer(m, def);
}

static spvl_id restore(saver *s, spvl_builder *use, spvl_inst *def)
{
    spvl_module *m = s->m;
    if (is_computed_again(m, def)) {
        spvl_inst *again = spvl_clone_inst(m, def);
        spvl_insert_before(use->before, again);
        return again->id;
    }
    spvl_inst *array = SPVL_GET(s->arrays, def->id);
    if (!array) {
        array = spvl_add_frame_array(m, def->block->function, def->type, def->origin);
        SPVL_SET(&m->pass_arena, s->arrays, def->id, array);
        spvl_builder b = spvl_after(m, def);
        spvl_store(&b, spvl_frame_element(&b, array, s->frame), def->id, SPVL_PLAIN_ACCESS);
    }
    return spvl_load(use, spvl_frame_element(use, array, s->frame), SPVL_PLAIN_ACCESS);
}

static void restore_operands(saver *s, spvl_inst *inst)
{
    SPVL_EACH_ID_OPERAND (i, inst) {
        spvl_inst *def = spvl_arg_def(s->m, inst, i);
        if (!def->block || def->op == SpvOpLabel)
            continue;
        spvl_builder use = spvl_before(s->m, spvl_point_of_use(s->m, inst, i));
        if (!spvl_dominates(&s->cfg, def->block, use.before->block))
            inst->args[i] = restore(s, &use, def);
    }
}

void spvl_save_values_in_frames(spvl_module *m, spvl_function *f, spvl_id frame)
{
    spvl_arena mark = m->scratch;
    saver s = {.m = m, .cfg = spvl_build_cfg(m, f), .frame = frame};
    SPVL_EACH_BLOCK (block, f)
        SPVL_EACH_PHI (phi, block)
            restore_operands(&s, phi);
    /* Going backwards meets what is computed again, whose own operands may need restoring. */
    SPVL_EACH_BLOCK (block, f)
        for (spvl_inst *inst = spvl_terminator(block); inst->op != SpvOpLabel; inst = inst->prev)
            restore_operands(&s, inst);
    spvl_arena_rewind(&m->scratch, mark);
}
