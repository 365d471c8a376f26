#include "core/pointers/points_to.h"

#include "core/analysis/call_graph.h"
#include "core/analysis/uses.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/pointers/offset.h"
#include "core/report/report.h"

/* An access through a pointer costs one arm for each object, and past this many of a family one array is cheaper. */
enum { MOST_OF_ONE_FAMILY = 6 };

typedef const spvl_referents *set;

typedef struct solver {
    spvl_module *m;
    spvl_arena *arena;
    spvl_analysis_mode mode;
    spvl_points_to result;
    spvl_uses uses;
    spvl_insts queue; /* An instruction's mark says whether it is waiting there. */
    spvl_ids changed_objects;
    SPVL_VEC(set) read_through; /* A table by the id of a load: the pointer's set when it was last followed. */
    set only[SPVL_FIRST_REAL_OBJECT], exact_null;
} solver;

uint32_t spvl_pool_of(const spvl_points_to *analysis, uint32_t object)
{
    spvl_object *objects = analysis->objects.at;
    while (objects[object].pool != object)
        object = objects[object].pool = objects[objects[object].pool].pool;
    return object;
}

spvl_space spvl_space_of_object(const spvl_module *m, const spvl_points_to *analysis, uint32_t object)
{
    const spvl_inst *root = analysis->objects.at[object].root;
    return root ? spvl_space_of(spvl_storage_class(m, root->type)) : SPVL_SPACE_GLOBAL;
}

static set set_of(const solver *s, spvl_id id)
{
    return spvl_referents_of(&s->result, spvl_resolve(s->m, id));
}

static void pool_crowded_families(solver *s, set crowd, uint32_t most)
{
    spvl_object *objects = s->result.objects.at;
    uint32_t counts[SPVL_FAMILY_COUNT] = {0}, pools[SPVL_FAMILY_COUNT] = {0};
    SPVL_EACH_REFERENT (r, crowd)
        counts[objects[r->object].family] += spvl_pool_of(&s->result, r->object) == r->object;
    SPVL_EACH_REFERENT (r, crowd) {
        spvl_family family = objects[r->object].family;
        if (family == SPVL_FAMILY_NONE || counts[family] <= most)
            continue;
        uint32_t own = spvl_pool_of(&s->result, r->object);
        pools[family] = pools[family] ? pools[family] : own;
        objects[own].pool = pools[family];
        objects[own].is_pooled = s->result.has_pools = true;
    }
}

static set in_terms_of_pools(solver *s, set given)
{
    bool is_stale = false;
    SPVL_EACH_REFERENT (r, given)
        is_stale |= spvl_pool_of(&s->result, r->object) != r->object;
    set restated = is_stale ? NULL : given;
    SPVL_EACH_REFERENT (r, is_stale ? given : NULL) {
        uint32_t pool = spvl_pool_of(&s->result, r->object);
        restated = spvl_unite(s->arena, restated,
                              spvl_one_referent(s->arena, pool == r->object ? *r : (spvl_referent){pool, 1, 0}));
    }
    return restated;
}

static void enqueue(solver *s, spvl_inst *inst)
{
    if (!inst->mark)
        SPVL_PUSH(s->arena, s->queue, inst);
    inst->mark = true;
}

static void include(solver *s, spvl_id id, set more)
{
    set old = set_of(s, id);
    set both = spvl_unite(s->arena, old, s->result.has_pools ? in_terms_of_pools(s, more) : more);
    if (both == old)
        return;
    /* A function that still takes pointers was too large to inline, and would have very many accesses to repeat. */
    uint32_t most = spvl_op_of(s->m, id) == SpvOpFunctionParameter && spvl_is_pointer(s->m, spvl_type_of(s->m, id))
                        ? 1
                        : MOST_OF_ONE_FAMILY;
    if (s->mode == SPVL_FIND_POOLS && both->count > most) {
        pool_crowded_families(s, both, most);
        both = in_terms_of_pools(s, both);
    }
    SPVL_SET(s->arena, s->result.sets, id, both);
    for (uint32_t i = s->uses.first[id]; i < s->uses.first[id + 1]; i++)
        enqueue(s, s->uses.users[i]);
}

/* The objects that are not real share one memory, which is the device's where addresses are real. */
static spvl_object *memory_of(const solver *s, uint32_t object)
{
    bool is_device = object != SPVL_NULL_OBJECT && spvl_option(s->m, SPVL_FLAG_PHYSICAL_STORAGE_BUFFER);
    if (object < SPVL_FIRST_REAL_OBJECT)
        return is_device ? &s->result.objects.at[SPVL_NUMBER_OBJECT] : NULL;
    return &s->result.objects.at[object];
}

static void note_extent(const solver *s, spvl_object *object, const spvl_referent *at, int64_t extent)
{
    if (spvl_is_kernel(s->m) && at->step == 0 && at->residue < SPVL_LARGEST_GUESSED_EXTENT)
        object->extent = SPVL_MAX(object->extent, at->residue + extent);
}

static set host_contents(const solver *s, spvl_id type)
{
    bool may_be_address =
        spvl_holds(s->m, type, SPVL_HOLDS_POINTER) ||
        (spvl_op_of(s->m, type) == SpvOpTypeInt && spvl_size_of(s->m, type) == spvl_pointer_size(s->m));
    return s->only[may_be_address ? SPVL_HOST_ADDRESS_OBJECT : SPVL_HOST_DATA_OBJECT];
}

static set read_memory(solver *s, spvl_inst *load)
{
    set pointer = set_of(s, load->args[0]), followed = SPVL_GET(s->read_through, load->id), found = NULL;
    int64_t extent = spvl_extent_of(s->m, load->type);
    if (!spvl_is_logical_pointer(s->m, spvl_arg_type(s->m, load, 0)))
        return host_contents(s, load->type);
    SPVL_SET(s->arena, s->read_through, load->id, pointer);
    SPVL_EACH_REFERENT (r, pointer) {
        spvl_object *object = memory_of(s, r->object);
        if (!object)
            continue;
        if (pointer != followed && !spvl_find_referent(followed, r->object))
            SPVL_PUSH(s->arena, object->readers, load);
        note_extent(s, object, r, extent);
        found = spvl_unite(s->arena, found, spvl_read_object(s->m, object, *r, extent));
        found = spvl_unite(s->arena, found, object->is_filled_by_host ? host_contents(s, load->type) : NULL);
    }
    /* Stores of plain numbers are not followed, and memory may have been zeroed. */
    return spvl_holds(s->m, load->type, SPVL_HOLDS_POINTER) ? spvl_unite(s->arena, found, s->only[SPVL_NULL_OBJECT])
                                                            : found;
}

/* A buffer argument means nothing in the next dispatch, which a program-scope variable lasts into. */
static set as_kept_in(const solver *s, const spvl_object *object, set value)
{
    if (object->root && object->root->op == SpvOpVariable && object->root->args[0] == SpvStorageClassCrossWorkgroup)
        SPVL_EACH_REFERENT (r, value)
            if (r->object >= SPVL_FIRST_REAL_OBJECT && spvl_argument_of(s->m, s->result.objects.at[r->object].root->id))
                return spvl_unite(s->arena, value, s->only[SPVL_HOST_ADDRESS_OBJECT]);
    return value;
}

static void write_memory(solver *s, set pointer, spvl_id type, set value)
{
    if (spvl_find_referent(value, SPVL_HOST_ADDRESS_OBJECT) && !spvl_holds(s->m, type, SPVL_HOLDS_POINTER))
        value = spvl_unite(s->arena, spvl_without(s->arena, value, SPVL_HOST_ADDRESS_OBJECT),
                           s->only[SPVL_HOST_DATA_OBJECT]);
    SPVL_EACH_REFERENT (r, pointer) {
        spvl_object *object = memory_of(s, r->object);
        if (!object)
            continue;
        note_extent(s, object, r, spvl_extent_of(s->m, type));
        if (!value || !spvl_write_object(s->m, object, *r, spvl_extent_of(s->m, type), as_kept_in(s, object, value)) ||
            object->has_changed)
            continue;
        object->has_changed = true;
        SPVL_PUSH(s->arena, s->changed_objects, (spvl_id)(object - s->result.objects.at));
    }
}

static void write_initializer(solver *s, set pointer, const spvl_inst *value)
{
    if (!set_of(s, value->id))
        return;
    if (value->op != SpvOpConstantComposite && value->op != SpvOpSpecConstantComposite) {
        write_memory(s, pointer, value->type, set_of(s, value->id));
        return;
    }
    for (uint32_t i = 0; i < value->count; i++)
        write_initializer(s, spvl_shift(s->arena, pointer, spvl_member_offset(s->m, value->type, i), 0),
                          spvl_arg_def(s->m, value, i));
}

static set operand_sets(const solver *s, const spvl_inst *inst, uint32_t first)
{
    set all = NULL;
    SPVL_EACH_ID_OPERAND (i, inst)
        if (i >= first)
            all = spvl_unite(s->arena, all, set_of(s, inst->args[i]));
    return all;
}

/* Pointers from memory are told apart too roughly to convict a local variable, which has lifetime markers besides. */
static void note_indexing(const solver *s, set base, int64_t step)
{
    const spvl_referent *null = spvl_find_referent(base, SPVL_NULL_OBJECT);
    bool is_from_memory = null && null->step == 1;
    SPVL_EACH_REFERENT (r, base) {
        spvl_object *object = &s->result.objects.at[r->object];
        if (object->root && (!is_from_memory || spvl_space_of_object(s->m, &s->result, r->object) == SPVL_SPACE_LOCAL))
            object->is_overrun |= step > spvl_size_of(s->m, spvl_pointee(s->m, object->root->type));
    }
}

/* Adding bytes to null, or what may be an address, is another way to make a pointer of a number. */
static set index_null(const solver *s, const spvl_inst *chain, int64_t step)
{
    set added = spvl_blur(s->arena, operand_sets(s, chain, 1));
    return spvl_unite(s->arena, s->only[added || step == 1 ? SPVL_NUMBER_OBJECT : SPVL_NEAR_NULL_OBJECT], added);
}

static set follow_chain(solver *s, const spvl_inst *chain)
{
    spvl_offset offset = {0};
    set base = set_of(s, chain->args[0]);
    if (!base)
        return NULL;
    spvl_offset_add_chain(&(spvl_builder){.m = s->m}, &offset, chain, spvl_arg_type(s->m, chain, 0));
    if (!offset.count)
        return spvl_shift(s->arena, base, offset.constant, 0);
    const spvl_inst *start = spvl_arg_def(s->m, chain, 0);
    start = spvl_is_pointer_cast(s->m, start) ? spvl_arg_def(s->m, start, 0) : start;
    int64_t step = spvl_offset_step(&offset);
    if (start->op == SpvOpConstantNull)
        return index_null(s, chain, step);
    note_indexing(s, base, step);
    set shifted = spvl_shift(s->arena, base, offset.constant, step);
    return spvl_find_referent(base, SPVL_NEAR_NULL_OBJECT) ? spvl_unite(s->arena, shifted, index_null(s, chain, step))
                                                           : shifted;
}

/* The host cannot know the address of private or local memory, so no pointer of those kinds is one that it wrote. */
static set as_pointer(const solver *s, const spvl_inst *inst, set value)
{
    if (spvl_is_logical_pointer(s->m, inst->type) &&
        spvl_space_of(spvl_storage_class(s->m, inst->type)) != SPVL_SPACE_GLOBAL &&
        spvl_find_referent(value, SPVL_HOST_ADDRESS_OBJECT) && s->mode != SPVL_EACH_FUNCTION_ALONE)
        return spvl_unite(s->arena, spvl_without(s->arena, value, SPVL_HOST_ADDRESS_OBJECT),
                          s->only[SPVL_HOST_DATA_OBJECT]);
    return value;
}

static set follow_explicit_cast(const solver *s, const spvl_inst *cast)
{
    set given = set_of(s, cast->args[0]), kept = spvl_unite(s->arena, given, s->exact_null);
    SPVL_EACH_REFERENT (r, given)
        if (r->object >= SPVL_FIRST_REAL_OBJECT &&
            spvl_space_of_object(s->m, &s->result, r->object) != spvl_space_of((SpvStorageClass)cast->args[1]))
            kept = spvl_without(s->arena, kept, r->object);
    return kept;
}

static set follow_call(solver *s, const spvl_inst *call)
{
    const spvl_function *callee = spvl_callee(s->m, call);
    SPVL_EACH (i, callee->params)
        include(s, callee->params.at[i]->id, set_of(s, call->args[i + 1]));
    return set_of(s, callee->def->id);
}

static set follow_atomic(solver *s, spvl_inst *atomic)
{
    write_memory(s, set_of(s, atomic->args[0]), spvl_accessed_type(s->m, atomic, 0),
                 spvl_blur(s->arena, operand_sets(s, atomic, 1)));
    return atomic->type ? spvl_blur(s->arena, read_memory(s, atomic)) : NULL;
}

static set follow_cast(const solver *s, const spvl_inst *cast)
{
    set given = set_of(s, cast->args[0]);
    uint64_t number = 0;
    if (spvl_is_logical_pointer(s->m, cast->type) && !spvl_is_pointer_cast(s->m, cast)) {
        bool is_small = spvl_constant_bits(s->m, cast->args[0], &number) && number < SPVL_NULL_PAGE_BYTES;
        return spvl_unite(s->arena, given, s->only[is_small ? SPVL_NEAR_NULL_OBJECT : SPVL_NUMBER_OBJECT]);
    }
    bool truncates = cast->op == SpvOpConvertPtrToU && spvl_size_of(s->m, cast->type) < spvl_pointer_size(s->m);
    return truncates ? spvl_blur(s->arena, given) : given;
}

/* Does what the instruction does to memory and to other functions, and returns the set of its result. */
static set evaluate(solver *s, spvl_inst *inst)
{
    spvl_module *m = s->m;
    switch (inst->op) {
    case SpvOpVariable:
        if (inst->count > 1)
            write_initializer(s, set_of(s, inst->id), spvl_arg_def(m, inst, 1));
        return NULL;
    case SpvOpImageTexelPointer:
        return NULL;
    case SpvOpConstantNull:
        return spvl_holds(m, inst->type, SPVL_HOLDS_POINTER) ? s->exact_null : NULL;
    case SpvOpLoad:
        return read_memory(s, inst);
    case SpvOpStore:
        write_memory(s, set_of(s, inst->args[0]), spvl_arg_type(m, inst, 1), set_of(s, inst->args[1]));
        return NULL;
    case SpvOpFunctionCall:
        return follow_call(s, inst);
    case SpvOpReturnValue:
        include(s, inst->block->function->def->id, set_of(s, inst->args[0]));
        return NULL;
    case SpvOpGenericCastToPtrExplicit:
        return follow_explicit_cast(s, inst);
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr:
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr:
    case SpvOpBitcast:
        return follow_cast(s, inst);
    case SpvOpVectorExtractDynamic:
        return set_of(s, inst->args[0]);
    case SpvOpVectorInsertDynamic:
        return spvl_unite(s->arena, set_of(s, inst->args[0]), set_of(s, inst->args[1]));
    case SpvOpArrayLength:
    case SpvOpPtrDiff:
        return NULL;
    default:
        break;
    }
    if (spvl_op_is_chain((SpvOp)inst->op))
        return follow_chain(s, inst);
    if (spvl_op_is_atomic((SpvOp)inst->op))
        return follow_atomic(s, inst);
    bool only_moves = inst->op == SpvOpPhi || inst->op == SpvOpSelect || inst->op == SpvOpCopyLogical ||
                      (inst->op >= SpvOpVectorShuffle && inst->op <= SpvOpCopyObject) ||
                      spvl_op_is_constant((SpvOp)inst->op);
    return only_moves ? operand_sets(s, inst, 0) : spvl_blur(s->arena, operand_sets(s, inst, 0));
}

static set evaluate_alone(solver *s, spvl_inst *inst)
{
    if (!spvl_is_logical_pointer(s->m, inst->type) || inst->op == SpvOpVariable)
        return NULL;
    bool is_followed = inst->op == SpvOpPhi || inst->op == SpvOpSelect || spvl_is_derived_pointer(s->m, inst);
    return is_followed ? evaluate(s, inst) : s->only[SPVL_HOST_ADDRESS_OBJECT];
}

static void note_matrix_use(const solver *s, const spvl_inst *inst, set result)
{
    SPVL_EACH_REFERENT (r, result) {
        spvl_object *object = &s->result.objects.at[r->object];
        if (!object->root || !spvl_holds(s->m, spvl_pointee(s->m, object->root->type), SPVL_HOLDS_LOOSE_MATRIX))
            continue;
        object->is_reinterpreted |= spvl_reinterprets(s->m, inst);
        object->is_entered_at_matrix |= spvl_enters_matrix(s->m, inst);
    }
}

static void visit(solver *s, spvl_inst *inst)
{
    inst->mark = false;
    if (spvl_is_debug_inst(s->m, inst))
        return;
    set result = s->mode == SPVL_EACH_FUNCTION_ALONE ? evaluate_alone(s, inst) : evaluate(s, inst);
    if (!spvl_is_kernel(s->m) && spvl_is_pointer(s->m, inst->type) &&
        (spvl_op_derives_pointer((SpvOp)inst->op) || inst->op == SpvOpConvertUToPtr))
        note_matrix_use(s, inst, result);
    if (result && inst->type && !spvl_is_bool(s->m, inst->type))
        include(s, inst->id, as_pointer(s, inst, result));
}

static void add_object(solver *s, spvl_inst *root)
{
    uint32_t number = s->result.objects.count;
    SPVL_PUSH(s->arena, s->result.objects, spvl_make_object(s->m, root, number));
    if (root)
        SPVL_SET(s->arena, s->result.sets, root->id, spvl_one_referent(s->arena, (spvl_referent){number, 0, 0}));
    else
        s->only[number] = spvl_one_referent(s->arena, (spvl_referent){number, 1, 0});
}

static void seed_list(solver *s, const spvl_inst *list)
{
    SPVL_EACH_IN_LIST (inst, list) {
        if (inst->op == SpvOpVariable || inst->op == SpvOpImageTexelPointer)
            add_object(s, inst);
        inst->mark = false;
        if (inst->type || inst->block)
            enqueue(s, inst);
    }
}

static void seed(solver *s)
{
    while (s->result.objects.count < SPVL_FIRST_REAL_OBJECT)
        add_object(s, NULL);
    s->exact_null = spvl_one_referent(s->arena, (spvl_referent){SPVL_NULL_OBJECT, 0, 0});
    SPVL_RESERVE(s->arena, s->result.sets, s->m->ids.count);
    seed_list(s, &s->m->sections[SPVL_GLOBALS]);
    SPVL_EACH_FUNCTION (f, s->m) {
        SPVL_EACH (i, f->params)
            if (s->mode == SPVL_EACH_FUNCTION_ALONE && spvl_is_logical_pointer(s->m, f->params.at[i]->type))
                add_object(s, f->params.at[i]);
        seed_list(s, &f->variables);
        SPVL_EACH_BLOCK (block, f)
            seed_list(s, &block->label);
    }
}

/* Readers wait until the queue is empty, so that many writes to an object cost one round of its readers. */
static void wake_readers(solver *s)
{
    while (s->changed_objects.count) {
        spvl_object *object = &s->result.objects.at[SPVL_POP(s->changed_objects)];
        object->has_changed = false;
        SPVL_EACH (i, object->readers)
            enqueue(s, object->readers.at[i]);
    }
}

spvl_points_to spvl_analyse_pointers(spvl_module *m, spvl_analysis_mode mode)
{
    solver s = {.m = m, .arena = &m->pass_arena, .mode = mode, .uses = spvl_find_uses(m)};
    seed(&s);
    while (s.queue.count) {
        SPVL_EACH (i, s.queue)
            visit(&s, s.queue.at[i]);
        s.queue.count = 0;
        wake_readers(&s);
    }
    return s.result;
}
