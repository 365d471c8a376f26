/* SPIR-V's own names for its enumerants, as SPIRV-Headers spells them. An unknown value is "unknown". */
#pragma once

#include <spirv/unified1/spirv.h>
#include <stdint.h>

const char *spvl_capability_name(SpvCapability capability);
const char *spvl_storage_class_name(SpvStorageClass storage);
const char *spvl_builtin_name(SpvBuiltIn builtin);
/* Of an OpenCL.std instruction, as OpenCL.std.h spells it. */
const char *spvl_opencl_name(uint32_t instruction);
