/* Our own checker of Vulkan's rules, above all of those on pointers, which validators miss. */
#pragma once

#include "core/ir/module.h"

typedef struct spvl_violation {
    const char *code; /* As in docs/diagnostics.md. */
    const char *message;
    uint32_t origin;
} spvl_violation;

typedef SPVL_VEC(spvl_violation) spvl_violations;

typedef enum spvl_pointer_level {
    SPVL_NO_VARIABLE_POINTERS,
    SPVL_STORAGE_BUFFER_POINTERS, /* VariablePointersStorageBuffer */
    SPVL_FULL_VARIABLE_POINTERS
} spvl_pointer_level;

typedef struct spvl_verdict {
    spvl_violations violations; /* They last for the pass. */
    /* The weakest capability that the module's pointers need, and the first instruction to need it. */
    spvl_pointer_level needed_level;
    const spvl_inst *needed_by;
} spvl_verdict;

/* Stops once it has found `most` violations. */
spvl_verdict spvl_check_rules(spvl_module *m, uint32_t most);

/* The weakest capability that the module's pointers need. Sets `cause` to the first instruction to need it. */
spvl_pointer_level spvl_needed_pointer_level(spvl_module *m, const spvl_inst **cause);

/* Records a fault of form that reading the input mends, and that the checker could therefore not see. */
void spvl_note_irregularity(spvl_module *m, uint32_t origin, const char *message);

bool spvl_vulkan_has_capability(const spvl_module *m, SpvCapability capability);
bool spvl_vulkan_has_extension(const char *name);

/* ---- Shared by the checker's own files ---- */

typedef struct spvl_checker {
    spvl_module *m;
    spvl_verdict verdict;
    uint32_t most;
    spvl_pointer_level declared_level;
    spvl_insts buffer_choices; /* Variable pointers into storage buffers. */
} spvl_checker;

/* `at` may be NULL. */
void spvl_violate(spvl_checker *c, const char *code, const spvl_inst *at, const char *format, ...) SPVL_PRINTF(4, 5);
void spvl_check_pointer_rules(spvl_checker *c, spvl_inst *inst);
void spvl_check_pointers_in(spvl_checker *c, spvl_function *f);
/* After all instructions were checked. */
void spvl_check_buffer_choices(spvl_checker *c);
