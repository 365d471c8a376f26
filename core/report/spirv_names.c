#include "core/report/spirv_names.h"

#include "core/support/arena.h"

typedef struct name {
    uint32_t value;
    const char *text;
} name;

/* The Makefile makes these lists from the headers. */
static const name capabilities[] = {
#include "generated/SpvCapability.inc"
};
static const name storage_classes[] = {
#include "generated/SpvStorageClass.inc"
};
static const name builtins[] = {
#include "generated/SpvBuiltIn.inc"
};
static const name opencl_instructions[] = {
#include "generated/OpenCLstd_.inc"
};

static const char *look_up(const name *names, size_t count, uint32_t value)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].value == value)
            return names[i].text;
    return "unknown";
}

const char *spvl_capability_name(SpvCapability capability)
{
    return look_up(capabilities, SPVL_LENGTH(capabilities), capability);
}

const char *spvl_storage_class_name(SpvStorageClass storage)
{
    return look_up(storage_classes, SPVL_LENGTH(storage_classes), storage);
}

const char *spvl_builtin_name(SpvBuiltIn builtin)
{
    return look_up(builtins, SPVL_LENGTH(builtins), builtin);
}

const char *spvl_opencl_name(uint32_t instruction)
{
    return look_up(opencl_instructions, SPVL_LENGTH(opencl_instructions), instruction);
}
