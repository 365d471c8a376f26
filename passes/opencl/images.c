/* Image reads, writes and queries. */
#include "passes/opencl/images.h"

#include "core/build/control.h"
#include "core/build/simplify.h"
#include "core/ir/header.h"
#include "core/ir/opcodes.h"
#include "core/report/report.h"
#include "passes/opencl/expression.h"

/* The values of a sampler argument's specialization constant. */
enum { NORMALIZED, UNNORMALIZED_LINEAR, UNNORMALIZED_NEAREST };

/* One instruction, on one of the images and samplers that it may be given. */
typedef struct image_use {
    spvl_handles *handles;
    spvl_builder *b;
    spvl_inst *inst;
    spvl_handle *image, *sampler;
    spvl_texel texel;
    spvl_id lod, gradients[2], sample; /* 0 where not given. */
} image_use;

static bool is_access(const spvl_inst *inst)
{
    return inst->op == SpvOpImageSampleExplicitLod || inst->op == SpvOpImageRead || inst->op == SpvOpImageWrite;
}

static bool is_query(const spvl_inst *inst)
{
    return inst->op >= SpvOpImageQueryFormat && inst->op <= SpvOpImageQuerySamples && inst->op != SpvOpImageQueryLod;
}

static uint32_t dimensions_of(const spvl_handle *image)
{
    return image->type->args[SPVL_IMAGE_DIM] == SpvDimBuffer ? 1 : image->type->args[SPVL_IMAGE_DIM] + 1;
}

static uint32_t coordinate_count(const spvl_handle *image)
{
    return dimensions_of(image) + (image->type->args[SPVL_IMAGE_ARRAYED] != 0);
}

static bool has_levels(const spvl_handle *image)
{
    return !spvl_is_storage_image(image->type) && image->type->args[SPVL_IMAGE_DIM] != SpvDimBuffer &&
           !image->type->args[SPVL_IMAGE_MULTISAMPLED];
}

/* Vulkan's unnormalized samplers work only on plain 1D and 2D images. */
static bool needs_normalized_sampler(const spvl_handle *image)
{
    return dimensions_of(image) == 3 || image->type->args[SPVL_IMAGE_ARRAYED];
}

static void require(const image_use *use, bool holds)
{
    if (!holds)
        spvl_fail(use->b->m, "unsupported", use->inst, "%s has an image or operands that Vulkan has no form for",
                  spvl_op_name(use->b->m, (SpvOp)use->inst->op));
}

/* The first `count` lanes. Missing ones are copies of the last. */
static spvl_id with_lanes(spvl_builder *b, spvl_id value, uint32_t count)
{
    uint32_t available = spvl_lanes(b->m, TYPE_OF(value));
    spvl_operand lanes[SPVL_MOST_LANES] = {0};
    for (uint32_t i = 0; available != count && i < count; i++)
        lanes[i] = spvl_lane(b, value, SPVL_MIN(i, available - 1));
    return available == count ? value : spvl_join_lanes(b, lanes, count);
}

static spvl_id load_image(const image_use *use)
{
    return spvl_load_image(use->b, use->image, use->texel);
}

static spvl_id query_size(const image_use *use, spvl_id lod)
{
    spvl_builder *b = use->b;
    spvl_id type = spvl_vector_type(b->m, spvl_uint_type(b->m, 32), coordinate_count(use->image));
    spvl_add_capability(b->m, SpvCapabilityImageQuery, use->inst);
    if (has_levels(use->image))
        return SPVL_BUILD(b, SpvOpImageQuerySizeLod, type, load_image(use), lod ? lod : spvl_u32(b->m, 0));
    return SPVL_BUILD(b, SpvOpImageQuerySize, type, load_image(use));
}

static spvl_id to_float(spvl_builder *b, spvl_id value)
{
    if (spvl_is_float(b->m, TYPE_OF(value)))
        return spvl_resize_float(b, value, 32);
    return SPVL_BUILD(b, SpvOpConvertSToF, spvl_float_like(b->m, 32, TYPE_OF(value)), value);
}

/* How the coordinates must be scaled to suit a sampler that is normalized where OpenCL's was not. */
static spvl_id scaling_of(const image_use *use)
{
    const spvl_sampler *literal = &use->sampler->literal;
    if (use->sampler->coordinates)
        return use->sampler->coordinates;
    if (use->sampler->argument || literal->normalized_coordinates || !needs_normalized_sampler(use->image))
        return spvl_u32(use->b->m, NORMALIZED);
    return spvl_u32(use->b->m, literal->linear_filter ? UNNORMALIZED_LINEAR : UNNORMALIZED_NEAREST);
}

/* Aiming at the middle of a texel keeps the division's rounding from reaching its neighbour. */
static spvl_id scaled(spvl_builder *b, spvl_id position, spvl_id scaling, spvl_id size)
{
    spvl_id middle = FADD(GLSL(Floor, position), REAL(position, 0.5));
    spvl_id fraction = FDIV(SELECT(IS_K(IEqual, scaling, UNNORMALIZED_NEAREST), middle, position), to_float(b, size));
    return SELECT(IS_K(IEqual, scaling, NORMALIZED), position, fraction);
}

static spvl_id sampling_coordinates(const image_use *use, spvl_id given)
{
    spvl_builder *b = use->b;
    spvl_id scaling = scaling_of(use), real = to_float(b, given);
    spvl_id size = spvl_constant_equals(b->m, scaling, NORMALIZED) ? 0 : query_size(use, 0);
    if (!size && real == given)
        return given;
    spvl_operand lanes[4] = {0};
    for (uint32_t i = 0; i < coordinate_count(use->image); i++) {
        spvl_id lane = spvl_lane(b, real, i);
        if (i < dimensions_of(use->image) && spvl_is_int(b->m, TYPE_OF(given)))
            lane = FADD(lane, REAL(lane, 0.5));
        lanes[i] = size && i < dimensions_of(use->image) ? scaled(b, lane, scaling, spvl_lane(b, size, i)) : lane;
    }
    return spvl_join_lanes(b, lanes, coordinate_count(use->image));
}

static spvl_id sample(const image_use *use, spvl_id type, spvl_id given)
{
    spvl_builder *b = use->b;
    spvl_module *m = b->m;
    require(use, has_levels(use->image));
    spvl_id coordinates = sampling_coordinates(use, given), image = load_image(use);
    spvl_id sampler =
        spvl_load_sampler(use->handles, b, use->sampler, use->texel, needs_normalized_sampler(use->image));
    spvl_id pair_type = spvl_intern(m, SpvOpTypeSampledImage, 0, SPVL_OPERANDS(TYPE_OF(image)));
    spvl_id pair = SPVL_BUILD(b, SpvOpSampledImage, pair_type, image, sampler);
    if (use->gradients[0])
        return SPVL_BUILD(b, SpvOpImageSampleExplicitLod, type, pair, coordinates,
                          SPVL_LITERAL(SpvImageOperandsGradMask),
                          with_lanes(b, use->gradients[0], dimensions_of(use->image)),
                          with_lanes(b, use->gradients[1], dimensions_of(use->image)));
    return SPVL_BUILD(b, SpvOpImageSampleExplicitLod, type, pair, coordinates, SPVL_LITERAL(SpvImageOperandsLodMask),
                      use->lod ? to_float(b, use->lod) : spvl_null(m, spvl_float_type(m, 32)));
}

static spvl_id read_texel(const image_use *use, spvl_id type, spvl_id coordinates)
{
    spvl_builder *b = use->b;
    spvl_id image = load_image(use);
    if (spvl_is_storage_image(use->image->type)) {
        spvl_add_capability(b->m, SpvCapabilityStorageImageReadWithoutFormat, use->inst);
        return SPVL_BUILD(b, SpvOpImageRead, type, image, coordinates);
    }
    if (use->sample)
        return SPVL_BUILD(b, SpvOpImageFetch, type, image, coordinates, SPVL_LITERAL(SpvImageOperandsSampleMask),
                          use->sample);
    if (!has_levels(use->image))
        return SPVL_BUILD(b, SpvOpImageFetch, type, image, coordinates);
    return SPVL_BUILD(b, SpvOpImageFetch, type, image, coordinates, SPVL_LITERAL(SpvImageOperandsLodMask),
                      use->lod ? use->lod : spvl_u32(b->m, 0));
}

/* Between the kernel's texels, which may be halves or a lone depth, and Vulkan's four words. */
static spvl_id convert_texel(spvl_builder *b, spvl_id texel, spvl_id type)
{
    texel = with_lanes(b, texel, spvl_lanes(b->m, type));
    return spvl_is_float(b->m, type) ? spvl_resize_float(b, texel, spvl_width(b->m, type))
                                     : spvl_sign_extend_to(b, texel, type);
}

static spvl_id access(const image_use *use)
{
    spvl_builder *b = use->b;
    spvl_module *m = b->m;
    const spvl_inst *inst = use->inst;
    spvl_id type = spvl_vector_type(m, spvl_texel_type(m, use->texel), 4), coordinates = spvl_arg(m, inst, 1);
    bool is_storage = spvl_is_storage_image(use->image->type);
    require(use, spvl_is_int(m, TYPE_OF(coordinates)) || (use->sampler && spvl_is_float(m, TYPE_OF(coordinates))));
    require(use, is_storage ? !use->sample && (!use->lod || spvl_constant_equals(m, use->lod, 0))
                            : inst->op != SpvOpImageWrite);
    coordinates = with_lanes(b, coordinates, coordinate_count(use->image));
    if (inst->op != SpvOpImageWrite)
        return convert_texel(b, (use->sampler ? sample : read_texel)(use, type, coordinates), inst->type);
    spvl_add_capability(m, SpvCapabilityStorageImageWriteWithoutFormat, inst);
    return SPVL_BUILD(b, SpvOpImageWrite, 0, load_image(use), coordinates,
                      convert_texel(b, spvl_arg(m, inst, 2), type));
}

/* Something that only the host knows. */
static spvl_id host_constant(spvl_module *m, spvl_id *constant, uint32_t *spec_id, uint32_t default_value)
{
    if (!*constant) {
        *spec_id = m->report->next_spec_id++;
        *constant = spvl_add_spec_constant(m, *spec_id, default_value);
    }
    return *constant;
}

static spvl_id query(const image_use *use)
{
    enum { CL_RGBA = 0x10B5, CL_FLOAT = 0x10DE };
    spvl_builder *b = use->b;
    spvl_module *m = b->m;
    spvl_handle *image = use->image;
    switch (use->inst->op) {
    case SpvOpImageQueryOrder:
        return ADD_K(host_constant(m, &image->order, &image->argument->channel_order_spec_id, CL_RGBA),
                     -SPVL_FIRST_CHANNEL_ORDER);
    case SpvOpImageQueryFormat:
        return ADD_K(host_constant(m, &image->data_type, &image->argument->channel_data_type_spec_id, CL_FLOAT),
                     -SPVL_FIRST_CHANNEL_DATA_TYPE);
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
        return query_size(use, use->inst->count > 1 ? spvl_arg(m, use->inst, 1) : 0);
    default:
        if (use->inst->op == SpvOpImageQueryLevels ? !has_levels(image) : !image->type->args[SPVL_IMAGE_MULTISAMPLED])
            return spvl_u32(m, 1);
        spvl_add_capability(m, SpvCapabilityImageQuery, use->inst);
        return SPVL_BUILD(b, (SpvOp)use->inst->op, spvl_uint_type(m, 32), load_image(use));
    }
}

/* A query works on any view of the image, so it takes one that an access already made. */
static spvl_id query_any_view(const image_use *use)
{
    image_use on_view = *use;
    for (spvl_texel texel = SPVL_TEXEL_KINDS; texel-- > 0;)
        on_view.texel = use->image->variables[texel] ? texel : on_view.texel;
    require(use, spvl_is_int(use->b->m, use->inst->type));
    spvl_id answer = with_lanes(use->b, query(&on_view), spvl_lanes(use->b->m, use->inst->type));
    return spvl_zero_extend(use->b, answer, use->inst->type);
}

static void read_operands(image_use *use)
{
    spvl_module *m = use->b->m;
    const spvl_inst *inst = use->inst;
    uint32_t at = inst->op == SpvOpImageWrite ? 3 : 2, mask = at < inst->count ? inst->args[at++] : 0;
    spvl_id type = inst->op == SpvOpImageWrite ? spvl_arg_type(m, inst, 2) : inst->type;
    uint32_t extension = SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask;
    require(use, spvl_is_numeric(m, type) && !(mask & ~(extension | SpvImageOperandsLodMask | SpvImageOperandsGradMask |
                                                        SpvImageOperandsSampleMask | SpvImageOperandsNontemporalMask)));
    use->lod = mask & SpvImageOperandsLodMask ? spvl_arg(m, inst, at++) : 0;
    for (int i = 0; i < 2 && mask & SpvImageOperandsGradMask; i++)
        use->gradients[i] = spvl_arg(m, inst, at++);
    use->sample = mask & SpvImageOperandsSampleMask ? spvl_arg(m, inst, at) : 0;
    if (spvl_is_float(m, type))
        return;
    use->texel = mask & SpvImageOperandsSignExtendMask ? SPVL_TEXEL_SIGNED : SPVL_TEXEL_UNSIGNED;
    if (!(mask & extension))
        spvl_warn(m, "image-signedness", inst,
                  "the module does not say whether this image's integers are signed; it is declared unsigned");
}

/* The images and samplers that an instruction may be given. */
typedef struct choices {
    spvl_id image, sampler; /* The values that choose. */
    spvl_ids images, samplers;
} choices;

static choices choices_of(spvl_handles *handles, const spvl_inst *inst)
{
    spvl_module *m = handles->m;
    const spvl_inst *first = spvl_arg_def(m, inst, 0);
    bool is_pair = first->op == SpvOpSampledImage;
    choices c = {.image = is_pair ? spvl_arg(m, first, 0) : first->id, .sampler = is_pair ? spvl_arg(m, first, 1) : 0};
    c.images = spvl_possible_handles(handles, c.image);
    c.samplers = spvl_possible_handles(handles, c.sampler);
    bool is_fit =
        is_pair == (inst->op == SpvOpImageSampleExplicitLod) && spvl_type_of(m, c.image) == spvl_uint_type(m, 32);
    SPVL_EACH (i, c.images)
        is_fit &= handles->all.at[c.images.at[i]].type->op == SpvOpTypeImage;
    SPVL_EACH (i, c.samplers)
        is_fit &= handles->all.at[c.samplers.at[i]].type->op == SpvOpTypeSampler;
    if (!is_fit)
        spvl_fail(m, "unsupported", inst, "cannot tell which image or sampler %s uses",
                  spvl_op_name(m, (SpvOp)inst->op));
    return c;
}

/* Runs ahead of the accesses, since all uses of a sampler argument must agree on how the host creates it. */
static void ask_for_coordinates(spvl_handles *handles, const spvl_inst *inst)
{
    choices c = choices_of(handles, inst);
    if (!c.images.count || !needs_normalized_sampler(&handles->all.at[c.images.at[0]]))
        return;
    SPVL_EACH (i, c.samplers) {
        spvl_handle *sampler = &handles->all.at[c.samplers.at[i]];
        if (sampler->argument)
            host_constant(handles->m, &sampler->coordinates, &sampler->argument->unnormalized_spec_id, NORMALIZED);
    }
}

static spvl_id on_choice(image_use use, spvl_builder *b, const choices *c, uint32_t index)
{
    use.b = b;
    use.image = &use.handles->all.at[c->images.at[index % c->images.count]];
    use.sampler = c->sampler ? &use.handles->all.at[c->samplers.at[index / c->images.count]] : NULL;
    return is_access(use.inst) ? access(&use) : query_any_view(&use);
}

static spvl_id branch_over_choices(const image_use *use, const choices *c, uint32_t count)
{
    spvl_builder *b = use->b;
    uint32_t radix = use->handles->all.count, *cases = SPVL_NEW(&b->m->pass_arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        cases[i] = c->images.at[i % c->images.count] + (c->sampler ? radix * c->samplers.at[i / c->images.count] : 0);
    spvl_id selector = c->sampler ? ADD(c->image, spvl_op_constant(b, SpvOpIMul, c->sampler, radix)) : c->image;
    spvl_fork fork = spvl_begin_fork(b, selector, count, cases);
    for (uint32_t i = 0; i < count; i++) {
        spvl_builder arm = spvl_fork_arm(&fork, i);
        fork.results[i] = on_choice(*use, &arm, c, i);
    }
    return spvl_end_fork(&fork, use->inst->type);
}

static void translate(spvl_handles *handles, spvl_inst *inst)
{
    spvl_module *m = handles->m;
    spvl_builder b = spvl_before(m, inst);
    image_use use = {.handles = handles, .b = &b, .inst = inst};
    choices c = choices_of(handles, inst);
    uint32_t count = c.images.count * (c.sampler ? c.samplers.count : 1);
    if (is_access(inst))
        read_operands(&use);
    SPVL_RECORD(m, inst, "translated-instruction", "gave %s an image of a Vulkan type",
                spvl_op_name(m, (SpvOp)inst->op));
    if (count == 0)
        spvl_replace(m, inst, inst->type ? spvl_undef(m, inst->type) : 0);
    else
        spvl_replace(m, inst, count == 1 ? on_choice(use, &b, &c, 0) : branch_over_choices(&use, &c, count));
}

static void refuse_other_uses(spvl_module *m, const spvl_inst *inst)
{
    bool only_passes_on = spvl_is_handle(m, inst->type) || spvl_is_debug_inst(m, inst);
    SPVL_EACH_ID_OPERAND (i, inst)
        if (spvl_is_handle(m, spvl_arg_type(m, inst, i)) && !only_passes_on &&
            (i > 0 || (!is_access(inst) && !is_query(inst))))
            spvl_fail(m, "unsupported", inst, "%s uses an image or sampler in a way that OpenCL does not",
                      spvl_op_name(m, (SpvOp)inst->op));
}

void spvl_translate_images(spvl_module *m)
{
    if (!spvl_may_have_handles(m))
        return;
    SPVL_EACH_IN_MODULE (inst, m)
        refuse_other_uses(m, inst);
    spvl_handles handles = spvl_number_handles(m);
    spvl_insts accesses = {0}, queries = {0};
    SPVL_EACH_IN_MODULE (inst, m) {
        if (is_access(inst)) {
            ask_for_coordinates(&handles, inst);
            SPVL_PUSH(&m->pass_arena, accesses, inst);
        } else if (is_query(inst)) {
            SPVL_PUSH(&m->pass_arena, queries, inst);
        }
    }
    SPVL_EACH (i, accesses)
        translate(&handles, accesses.at[i]);
    SPVL_EACH (i, queries)
        translate(&handles, queries.at[i]);
    SPVL_EACH_FUNCTION (f, m)
        spvl_remove_dead_code(m, f);
}
