/* Images and samplers.
 *
 * An OpenCL image's type does not say what its texels are, and a Vulkan one must. So each use gets a variable of the
 * type that it needs, at the binding of the argument that it stands for. */
#pragma once

#include "core/build/builder.h"

/* OpenCL's CL_R and CL_SNORM_INT8, which SPIR-V numbers from 0. */
enum { SPVL_FIRST_CHANNEL_ORDER = 0x10B0, SPVL_FIRST_CHANNEL_DATA_TYPE = 0x10D0 };

typedef enum spvl_texel { SPVL_TEXEL_FLOAT, SPVL_TEXEL_UNSIGNED, SPVL_TEXEL_SIGNED, SPVL_TEXEL_KINDS } spvl_texel;

/* The operands of an OpTypeImage. */
enum { SPVL_IMAGE_DIM = 1, SPVL_IMAGE_ARRAYED = 3, SPVL_IMAGE_MULTISAMPLED = 4, SPVL_IMAGE_ACCESS = 7 };

/* An image or sampler argument, or a literal sampler. */
typedef struct spvl_handle {
    const spvl_inst *type;
    spvl_argument *argument;               /* NULL for a literal. */
    spvl_sampler literal;                  /* Without its place. */
    spvl_id variables[SPVL_TEXEL_KINDS];   /* Made on demand. A sampler argument has only the first. */
    spvl_id order, data_type, coordinates; /* Specialization constants, made on demand. */
} spvl_handle;

typedef struct spvl_handles {
    spvl_module *m;
    SPVL_VEC(spvl_handle) all;
    spvl_ids literal_variables; /* One for each sampler in the report. */
    uint32_t visit;
    SPVL_VEC(uint32_t) visited; /* A table by id. */
} spvl_handles;

/* Replaces each image and sampler value by its index in `all`, so that choices among them are plain integer code. */
spvl_handles spvl_number_handles(spvl_module *m);
/* The indices that such a value can have. */
spvl_ids spvl_possible_handles(spvl_handles *handles, spvl_id value);

bool spvl_is_storage_image(const spvl_inst *type);
spvl_id spvl_texel_type(spvl_module *m, spvl_texel texel);
spvl_id spvl_load_image(spvl_builder *b, spvl_handle *image, spvl_texel texel);
/* A literal that is unnormalized gives its normalized twin if `must_be_normalized`. */
spvl_id spvl_load_sampler(spvl_handles *handles, spvl_builder *b, spvl_handle *sampler, spvl_texel texel,
                          bool must_be_normalized);

void spvl_translate_images(spvl_module *m);
