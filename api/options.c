#include "api/options.h"

#include "core/support/arena.h"

#include <stdlib.h>

static const spvl_target targets[] = {
    {"vulkan1.2", SPV_ENV_VULKAN_1_2, SPVL_SPIRV(1, 5)},
    {"vulkan1.0", SPV_ENV_VULKAN_1_0, SPVL_SPIRV(1, 0)},
    {"vulkan1.1", SPV_ENV_VULKAN_1_1, SPVL_SPIRV(1, 3)},
    {"vulkan1.1spv1.4", SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPVL_SPIRV(1, 4)},
    {"vulkan1.3", SPV_ENV_VULKAN_1_3, SPVL_SPIRV(1, 6)},
    {"vulkan1.4", SPV_ENV_VULKAN_1_3, SPVL_SPIRV(1, 6)},
};

const spvl_options *spvl_default_options(void)
{
    static const spvl_options defaults = {.target = &targets[0]};
    return &defaults;
}

spvl_options *spvl_options_create(void)
{
    spvl_options *options = malloc(sizeof *options);
    if (options)
        *options = *spvl_default_options();
    return options;
}

static void free_names(spvl_name_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->at[i]);
    free((void *)list->at);
}

void spvl_options_destroy(spvl_options *options)
{
    if (!options)
        return;
    free_names(&options->passes);
    free_names(&options->entry_points);
    free(options);
}

void spvl_options_set_flag(spvl_options *options, spvl_flag flag, bool on)
{
    /* A caller built against a later header may know flags that we do not. */
    uint32_t bit = (uint32_t)flag < 32 ? (uint32_t)1 << flag : 0;
    options->flags = on ? options->flags | bit : options->flags & ~bit;
}

bool spvl_options_set_target_env(spvl_options *options, const char *name)
{
    for (size_t i = 0; i < SPVL_LENGTH(targets); i++) {
        if (strcmp(targets[i].name, name) == 0) {
            options->target = &targets[i];
            return true;
        }
    }
    return false;
}

void spvl_options_set_max_recursion_depth(spvl_options *options, uint32_t frames)
{
    options->max_recursion_depth = frames;
}

static bool add_name(spvl_name_list *list, const char *name)
{
    char **names = (char **)realloc((void *)list->at, (list->count + 1) * sizeof *names);
    if (!names)
        return false;
    list->at = names;
    names[list->count] = strdup(name);
    if (!names[list->count])
        return false;
    list->count++;
    return true;
}

bool spvl_options_add_pass(spvl_options *options, const char *name)
{
    for (size_t i = 0; spvl_pass_name(i); i++)
        if (strcmp(spvl_pass_name(i), name) == 0)
            return add_name(&options->passes, name);
    return false;
}

bool spvl_options_add_entry_point(spvl_options *options, const char *name)
{
    return add_name(&options->entry_points, name);
}

void spvl_options_set_trace(spvl_options *options, spvl_trace_function trace, void *user)
{
    options->trace = trace;
    options->trace_user = user;
}
