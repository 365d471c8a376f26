/* The sizes past which a module is refused, so that no input can exhaust time, memory or the stack. */
#pragma once

enum {
    SPVL_MAX_INPUT_BYTES = 256 << 20,
    SPVL_MAX_ID_BOUND = 0x3FFFFF, /* SPIR-V's own universal limit. */
    SPVL_MAX_OPERANDS = 0xFFFF - 3,
    SPVL_MAX_TYPE_NESTING = 64,
    SPVL_MAX_TYPE_FIELDS = 1 << 17, /* With those of the structs inside it. An array's element counts once. */
    SPVL_MAX_TYPE_NAME_BYTES = 48 << 20,
    SPVL_MAX_LOOP_NESTING = 400,
    SPVL_MAX_INPUT_LOOP_NESTING = 1023, /* Also of loops that need no structuring. SPIR-V's own limit. */
    SPVL_MAX_CALL_DEPTH = 2048,
    SPVL_MAX_OBJECT_BYTES = 256 << 20,
    SPVL_MAX_VALUE_BYTES = 1 << 16, /* Of one kernel's arguments. */
    /* Passes may create this many instructions, plus SPVL_MAX_GROWTH for each one of the input. */
    SPVL_GROWTH_ALLOWANCE = 500000,
    SPVL_MAX_GROWTH = 64,
    /* They may take values apart into this many parts in all, plus SPVL_MAX_GROWTH for each word of the input. */
    SPVL_PART_ALLOWANCE = 1 << 22,
};
