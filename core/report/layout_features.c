/* The device features that a module needs because its blocks are packed tighter than Vulkan's default layouts. */
#include "core/report/requirements.h"

#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/ir/types.h"
#include "core/support/numbers.h"

enum { LINE = 16 };

typedef enum standard { STD430, STD140 } standard;

/* How a type meets one standard. */
typedef struct fit {
    uint32_t alignment; /* 0 for what has no layout. */
    bool is_too_tight;
} fit;

/* A matrix is laid out by decorations on the struct member that holds it. */
typedef struct matrix_layout {
    uint32_t stride;
    bool is_row_major;
} matrix_layout;

typedef struct survey {
    spvl_module *m;
    fit *fits; /* By type id. */
    standard rules;
} survey;

static uint32_t vector_alignment(const spvl_module *m, spvl_id vector, uint32_t lanes)
{
    return spvl_width(m, vector) / 8 * (lanes == 3 ? 4 : lanes);
}

static uint32_t aggregate_alignment(const survey *s, uint32_t of_parts)
{
    return SPVL_MAX(of_parts, s->rules == STD140 ? LINE : 1);
}

static matrix_layout matrix_layout_of(const spvl_module *m, spvl_id type, uint32_t member)
{
    matrix_layout layout = {0};
    SPVL_EACH_NOTE (note, m, type) {
        if (note->op != SpvOpMemberDecorate || note->args[1] != member)
            continue;
        layout.stride = note->args[2] == SpvDecorationMatrixStride ? note->args[3] : layout.stride;
        layout.is_row_major |= note->args[2] == SpvDecorationRowMajor;
    }
    return layout;
}

static fit member_fit(const survey *s, spvl_id type, uint32_t member)
{
    spvl_module *m = s->m;
    spvl_id part = spvl_member_type(m, type, member), matrix = part;
    while (spvl_is_array(m, matrix))
        matrix = spvl_member_type(m, matrix, 0);
    if (spvl_op_of(m, matrix) != SpvOpTypeMatrix)
        return s->fits[part];
    matrix_layout layout = matrix_layout_of(m, type, member);
    spvl_id column = spvl_member_type(m, matrix, 0);
    uint32_t lanes = layout.is_row_major ? spvl_member_count(m, matrix) : spvl_lanes(m, column);
    uint32_t alignment = aggregate_alignment(s, vector_alignment(m, column, lanes));
    return (fit){alignment, s->fits[part].is_too_tight || layout.stride % alignment != 0};
}

/* From Vulkan 1.1 a vector needs only its components' alignment, as long as it crosses no more lines than it must. */
static bool is_misplaced(const survey *s, spvl_id type, int64_t offset, uint32_t alignment)
{
    spvl_module *m = s->m;
    if (spvl_op_of(m, type) != SpvOpTypeVector || m->options->target->newest_spirv == SPVL_SPIRV(1, 0))
        return alignment && offset % alignment != 0;
    int64_t extent = spvl_extent_of(m, type);
    return extent <= LINE ? offset % LINE + extent > LINE : offset % LINE != 0;
}

/* Where the data of a type ends, without the padding after it. */
static int64_t data_end(spvl_module *m, spvl_id type)
{
    int64_t end = 0;
    for (uint32_t count; spvl_is_aggregate(m, type) && (count = spvl_member_count(m, type)) > 0;) {
        end += spvl_member_offset(m, type, count - 1);
        type = spvl_member_type(m, type, count - 1);
    }
    return spvl_is_aggregate(m, type) ? end : end + spvl_extent_of(m, type);
}

static fit struct_fit(const survey *s, spvl_id type)
{
    spvl_module *m = s->m;
    fit whole = {aggregate_alignment(s, 1), false};
    int64_t padded_start = 0, padded_end = 0;
    for (uint32_t i = 0; i < spvl_member_count(m, type); i++) {
        spvl_id member = spvl_member_type(m, type, i);
        int64_t offset = spvl_member_offset(m, type, i);
        fit part = member_fit(s, type, i);
        whole.alignment = SPVL_MAX(whole.alignment, part.alignment);
        whole.is_too_tight |= part.is_too_tight || is_misplaced(s, member, offset, part.alignment) ||
                              (offset > padded_start && offset < padded_end);
        if (spvl_is_aggregate(m, member) && part.alignment) {
            padded_start = offset;
            padded_end = (int64_t)spvl_round_up((uint64_t)(offset + data_end(m, member)), part.alignment);
        }
    }
    return whole;
}

static fit fit_of(const survey *s, const spvl_inst *type)
{
    spvl_module *m = s->m;
    if (spvl_is_numeric(m, type->id))
        return (fit){vector_alignment(m, type->id, spvl_lanes(m, type->id)), false};
    if (type->op == SpvOpTypePointer)
        return (fit){sizeof(uint64_t), false};
    if (type->op == SpvOpTypeStruct && spvl_holds(m, type->id, SPVL_HOLDS_EXPLICIT_LAYOUT))
        return struct_fit(s, type->id);
    if (!spvl_is_array(m, type->id))
        return (fit){0};
    fit element = s->fits[spvl_arg(m, type, 0)];
    uint32_t alignment = aggregate_alignment(s, element.alignment);
    uint32_t stride = spvl_decoration_value(m, type->id, SpvDecorationArrayStride, 0);
    return (fit){alignment, element.is_too_tight || stride % alignment != 0};
}

/* Globals are sorted, so each type's parts come before it; only a pointer can be used ahead of its place. */
static fit *survey_types(spvl_module *m, standard rules)
{
    survey s = {m, SPVL_NEW(&m->scratch, fit, m->ids.count), rules};
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        if (global->op == SpvOpTypeForwardPointer)
            s.fits[spvl_arg(m, global, 0)].alignment = sizeof(uint64_t);
        else if (global->id && !global->type)
            s.fits[global->id] = fit_of(&s, global);
    }
    return s.fits;
}

static bool is_uniform_buffer(const spvl_module *m, const spvl_inst *variable)
{
    spvl_id type = spvl_pointee(m, variable->type);
    if (spvl_is_array(m, type))
        type = spvl_member_type(m, type, 0);
    return variable->args[0] == SpvStorageClassUniform && !spvl_find_decoration(m, type, SpvDecorationBufferBlock);
}

void spvl_require_layout_features(spvl_module *m)
{
    spvl_arena mark = m->scratch;
    const fit *std430 = survey_types(m, STD430), *std140 = NULL;
    SPVL_EACH_IN_LIST (global, &m->sections[SPVL_GLOBALS]) {
        bool is_address = global->op == SpvOpTypePointer && global->args[0] == SpvStorageClassPhysicalStorageBuffer;
        if (!is_address && (global->op != SpvOpVariable || !spvl_is_pointer(m, global->type)))
            continue;
        spvl_id type = spvl_pointee(m, is_address ? global->id : global->type);
        uint32_t storage = global->args[0];
        if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate)
            continue;
        if (std430[type].is_too_tight) {
            spvl_require(m, SPVL_REQUIRES_FEATURE,
                         storage == SpvStorageClassWorkgroup ? "workgroupMemoryExplicitLayoutScalarBlockLayout"
                                                             : "scalarBlockLayout",
                         global, "a block whose members are aligned only as their scalars are");
        } else if (!is_address && is_uniform_buffer(m, global)) {
            std140 = std140 ? std140 : survey_types(m, STD140);
            if (std140[type].is_too_tight)
                spvl_require(m, SPVL_REQUIRES_FEATURE, "uniformBufferStandardLayout", global,
                             "a uniform buffer whose arrays or structs are not aligned to 16 bytes");
        }
    }
    spvl_arena_rewind(&m->scratch, mark);
}
