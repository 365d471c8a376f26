/* A SPIR-V module in memory.
 *
 * Instructions hold SPIR-V's own operand words, with a flag for each word that is an id, so one that no pass knows can
 * still be cloned and written. The form differs from the binary in these ways, which the writer undoes:
 *  - names and decorations hang off the id that they describe (notes.h);
 *  - line and scope markers are part of each instruction's origin;
 *  - a function's variables and a block's merge instruction stand apart from the code;
 *  - an OpSpecConstantOp is the plain instruction that it wraps, among the globals. */
#pragma once

#include "core/support/arena.h"
#include "core/support/options.h"

#include <spirv/unified1/spirv.h>

typedef uint32_t spvl_id;
typedef struct spvl_block spvl_block;
typedef struct spvl_function spvl_function;

/* Lists are circular, through a sentinel. A removed instruction becomes OpNop and keeps its `next`, so a loop may
 * remove the instruction that it is at. */
typedef struct spvl_inst {
    struct spvl_inst *prev, *next;
    spvl_block *block; /* NULL for globals, parameters and variables. */
    uint32_t *args;    /* The words after the type and result. Read ids with spvl_arg. */
    spvl_id id, type;
    uint32_t origin; /* An index into the module's origins; 0 if there is none. */
    uint32_t mark;   /* For any one algorithm at a time, which must not trust what it finds there. */
    uint16_t op, count;
    uint32_t first_word; /* The operands that it was made with lie from here on, past the end of the struct. */
} spvl_inst;

typedef SPVL_VEC(spvl_id) spvl_ids;
typedef SPVL_VEC(spvl_inst *) spvl_insts;
typedef SPVL_VEC(spvl_block *) spvl_blocks;
typedef SPVL_VEC(spvl_function *) spvl_functions;

struct spvl_block {
    spvl_inst label;  /* Also the sentinel of the block's instructions, the last of which is its terminator. */
    spvl_inst *merge; /* OpSelectionMerge, OpLoopMerge or NULL. */
    spvl_block *prev, *next;
    spvl_function *function;
    uint32_t index; /* The block's place in the latest spvl_cfg. */
};

struct spvl_function {
    spvl_inst *def;
    spvl_insts params;
    spvl_inst variables;
    spvl_block *first, *last; /* NULL for an import. */
    spvl_function *prev, *next;
    uint32_t index;   /* The function's place in the latest spvl_call_graph. */
    bool is_callback; /* Whether an instruction other than a call names it. */
};

/* The debug instructions in force at an instruction; each may be NULL. */
typedef struct spvl_markers {
    spvl_inst *line, *debug_line, *debug_scope;
} spvl_markers;

/* The input instruction that an instruction came from. */
typedef struct spvl_origin {
    const spvl_markers *markers;
    uint32_t index;      /* Among the input's instructions. */
    spvl_id id;          /* Its result, or 0. */
    spvl_id function;    /* Its function, or 0. */
    uint32_t inlined_at; /* The origin of the call that brought it here, or 0. */
} spvl_origin;

/* Every walk looks these up, so they are small, and lie apart from the rest of what is known of an id. */
typedef union spvl_meaning {
    spvl_inst *def;
    uintptr_t forward; /* If odd: twice the id that replaced this one, plus one. */
} spvl_meaning;

typedef struct spvl_id_entry {
    spvl_inst *notes; /* Names and decorations, linked by `next`. */
    union {
        spvl_function *function;          /* Of a function, a parameter or a local variable. */
        const struct spvl_layout *layout; /* Of a type, once asked for. */
    };

} spvl_id_entry;

typedef enum spvl_section {
    SPVL_CAPABILITIES,
    SPVL_EXTENSIONS,
    SPVL_IMPORTS,
    SPVL_ENTRY_POINTS,
    SPVL_EXECUTION_MODES,
    SPVL_SOURCES,
    SPVL_PROCESSES,
    SPVL_GLOBALS, /* In any order: the writer sorts them. */
    SPVL_TRAILER, /* Non-semantic instructions that follow a function. */
    SPVL_SECTION_COUNT
} spvl_section;

typedef struct spvl_module {
    /* Three lifetimes: the module's, the running pass's, and an algorithm's, which rewinds `scratch` when done. */
    spvl_arena arena, pass_arena, scratch;
    spvl_arena outline;    /* Functions and blocks lie apart from the code, so that a walk over them alone is short. */
    spvl_arena pass_start; /* The mark to which `pass_arena` goes back. */
    const spvl_options *options;
    struct spvl_report *report;

    const uint32_t *input; /* In this machine's byte order. It may be the caller's own, and so not outlive the run. */
    size_t input_word_count;
    spvl_id input_bound;

    uint32_t version, generator;
    SpvAddressingModel addressing;
    SpvMemoryModel memory_model;
    spvl_inst sections[SPVL_SECTION_COUNT];
    spvl_function *first_function, *last_function;

    SPVL_VEC(spvl_meaning) meanings; /* A table by id. */
    SPVL_VEC(spvl_id_entry) ids;
    SPVL_VEC(spvl_origin) origins;
    spvl_insts interned;           /* A hash table of types and constants. */
    SPVL_VEC(bool) is_plain_array; /* A table by type: the arrays of blocks that are no part of the interface. */
    spvl_ids device_tests;         /* Functions without parameters, whose bool depends on the device alone. */
    uint64_t instruction_budget, part_budget;

    /* What saves a pass a walk over all the code. */
    spvl_insts calls;             /* Every call that was ever made, including those that are gone. */
    bool ops_seen[1024];          /* See spvl_may_have. */
    bool decorations_seen[256];   /* See spvl_may_have_decoration. */
    bool is_free_of_recursion;    /* Found by spvl_build_call_graph, and cleared by each new call. */
    bool has_only_plain_pointers; /* Found by spvl_find_roots. A pass that tangles them again clears it. */
} spvl_module;

/* An operand for a new instruction: an id, or a word wrapped in SPVL_LITERAL. */
typedef uint64_t spvl_operand;
typedef SPVL_VEC(spvl_operand) spvl_operands;
#define SPVL_LITERAL(word) ((spvl_operand)1 << 32 | (uint32_t)(word))
/* Expands to the two arguments `operands, count`. */
#define SPVL_OPERANDS(...)                                                                                             \
    (const spvl_operand[]){__VA_ARGS__}, (uint32_t)(sizeof((spvl_operand[]){__VA_ARGS__}) / sizeof(spvl_operand))

/* Code lies in memory roughly in its order, but with too many gaps for the processor to see what comes next. */
static inline spvl_inst *spvl_next_in_walk(const spvl_inst *inst)
{
    enum { LOOKAHEAD = 32 };
    __builtin_prefetch(inst + LOOKAHEAD);
    __builtin_prefetch(inst + LOOKAHEAD + 1);
    return inst->next;
}

#define SPVL_EACH_IN_LIST(inst, list)                                                                                  \
    for (spvl_inst *inst = (list)->next; (inst) != (list); (inst) = spvl_next_in_walk(inst))
#define SPVL_EACH_FUNCTION(f, m) for (spvl_function *f = (m)->first_function; f; (f) = (f)->next)
#define SPVL_EACH_BLOCK(block, f) for (spvl_block *block = (f)->first; block; (block) = (block)->next)
#define SPVL_EACH_INST(inst, block) SPVL_EACH_IN_LIST (inst, &(block)->label)
#define SPVL_EACH_PHI(phi, block)                                                                                      \
    for (spvl_inst *phi = (block)->label.next; spvl_skip_to_phi(&(phi)); (phi) = (phi)->next)
/* These two are nested loops, which `break` does not leave. */
#define SPVL_EACH_IN_FUNCTION(inst, f)                                                                                 \
    SPVL_EACH_BLOCK (inst##_block, f)                                                                                  \
        SPVL_EACH_INST (inst, inst##_block)
#define SPVL_EACH_IN_MODULE(inst, m)                                                                                   \
    SPVL_EACH_FUNCTION (inst##_function, m)                                                                            \
        SPVL_EACH_IN_FUNCTION (inst, inst##_function)
#define SPVL_EACH_ID_OPERAND(i, inst)                                                                                  \
    for (uint32_t i = spvl_next_id_operand(inst, 0); (i) < (inst)->count; (i) = spvl_next_id_operand(inst, (i) + 1))

/* Prepares an empty module whose arenas jump to `escape`. Release it with spvl_module_clear. */
void spvl_module_init(spvl_module *m, const spvl_options *options, struct spvl_report *report, jmp_buf *escape);
void spvl_module_clear(spvl_module *m);
/* Sizes the arenas for an input of that many bytes. */
void spvl_expect_input(spvl_module *m, size_t size);
/* Frees what lasts for the pass. */
void spvl_end_pass(spvl_module *m);

static inline bool spvl_option(const spvl_module *m, spvl_flag flag)
{
    return spvl_flag_is_set(m->options, flag);
}

/* Whether the code has OpenCL's meaning. It does until the last step of kernel-to-shader. */
static inline bool spvl_is_kernel(const spvl_module *m)
{
    return m->memory_model == SpvMemoryModelOpenCL;
}

/* False only if the module surely has no such instruction. */
static inline bool spvl_may_have(const spvl_module *m, SpvOp op)
{
    return m->ops_seen[op % SPVL_LENGTH(m->ops_seen)];
}

static inline bool spvl_may_have_any(const spvl_module *m, SpvOp first, SpvOp last)
{
    while (first < last && !spvl_may_have(m, first))
        first++;
    return spvl_may_have(m, first);
}

/* ---- Ids ---- */

/* It shortens the chain that it follows, which changes no answer. Called pure, it lets the compiler share lookups. */
__attribute__((pure)) spvl_id spvl_follow_forwards(const spvl_module *m, spvl_id id);

static inline spvl_id spvl_resolve(const spvl_module *m, spvl_id id)
{
    return __builtin_expect(m->meanings.at[id].forward % 2 != 0, false) ? spvl_follow_forwards(m, id) : id;
}

/* Id 0 is defined by an OpNop whose first operands read as 0, so "no type" needs no test of its own. */
static inline spvl_inst *spvl_def(const spvl_module *m, spvl_id id)
{
    return m->meanings.at[spvl_resolve(m, id)].def;
}

static inline SpvOp spvl_op_of(const spvl_module *m, spvl_id id)
{
    return (SpvOp)spvl_def(m, id)->op;
}

static inline spvl_id spvl_type_of(const spvl_module *m, spvl_id id)
{
    return spvl_def(m, id)->type;
}

/* The function that `id` is, or is a parameter or variable of; otherwise NULL. Not for types. */
static inline spvl_function *spvl_function_of(const spvl_module *m, spvl_id id)
{
    return m->ids.at[spvl_resolve(m, id)].function;
}

static inline spvl_block *spvl_block_of(const spvl_module *m, spvl_id id)
{
    return spvl_def(m, id)->block;
}

static inline void spvl_forward(const spvl_module *m, spvl_id id, spvl_id replacement)
{
    m->meanings.at[id].forward = 2 * (uintptr_t)replacement + 1;
}

/* Makes `inst` the definition of an id that exists already. */
static inline void spvl_define_as(const spvl_module *m, spvl_inst *inst, spvl_id id)
{
    inst->id = id;
    m->meanings.at[id].def = inst;
}

/* Gives `inst` a fresh result id. */
spvl_id spvl_define(spvl_module *m, spvl_inst *inst);

/* ---- Operands ---- */

static inline uint8_t *spvl_id_flags(const spvl_inst *inst)
{
    return (uint8_t *)(inst->args + inst->count);
}

static inline uint32_t spvl_next_id_operand(const spvl_inst *inst, uint32_t i)
{
    while (i < inst->count && __builtin_expect(!spvl_id_flags(inst)[i], 0))
        i++;
    return i;
}

static inline spvl_id spvl_arg(const spvl_module *m, const spvl_inst *inst, uint32_t i)
{
    return spvl_resolve(m, inst->args[i]);
}

static inline spvl_inst *spvl_arg_def(const spvl_module *m, const spvl_inst *inst, uint32_t i)
{
    return spvl_def(m, inst->args[i]);
}

static inline spvl_id spvl_arg_type(const spvl_module *m, const spvl_inst *inst, uint32_t i)
{
    return spvl_type_of(m, inst->args[i]);
}

/* The first operand if it is an id; otherwise 0. */
static inline spvl_id spvl_first_id(const spvl_module *m, const spvl_inst *inst)
{
    return inst->count && spvl_id_flags(inst)[0] ? spvl_arg(m, inst, 0) : 0;
}

static inline spvl_operand spvl_operand_at(const spvl_module *m, const spvl_inst *inst, uint32_t i)
{
    return spvl_id_flags(inst)[i] ? spvl_arg(m, inst, i) : SPVL_LITERAL(inst->args[i]);
}

static inline const char *spvl_string_arg(const spvl_inst *inst, uint32_t i)
{
    return (const char *)&inst->args[i];
}

static inline uint32_t spvl_string_words(const char *text)
{
    return (uint32_t)(strlen(text) / 4 + 1);
}

void spvl_push_string(spvl_arena *arena, spvl_operands *operands, const char *text);
/* Appends the operands of `inst` from `first` up to, but not including, `end`. */
void spvl_push_operands(const spvl_module *m, spvl_arena *arena, spvl_operands *operands, const spvl_inst *inst,
                        uint32_t first, uint32_t end);
/* Fills `inst->args`, which must have room for spvl_operand_bytes(count). */
void spvl_fill_operands(spvl_inst *inst, const spvl_operand *operands, uint32_t count);
void spvl_set_op(spvl_module *m, spvl_inst *inst, SpvOp op);
/* Turns `inst` into another instruction with the same result and place. */
void spvl_morph(spvl_module *m, spvl_inst *inst, SpvOp op, const spvl_operand *operands, uint32_t count);
void spvl_truncate_operands(spvl_inst *inst, uint32_t count);

static inline size_t spvl_operand_bytes(uint32_t count)
{
    return count * (sizeof(uint32_t) + sizeof(uint8_t));
}

/* ---- Instructions ---- */

/* These make an instruction that has no result id and is in no list yet. */
spvl_inst *spvl_alloc_inst(spvl_module *m, SpvOp op, uint32_t count);
spvl_inst *spvl_new_inst(spvl_module *m, SpvOp op, spvl_id type, const spvl_operand *operands, uint32_t count);
/* A copy in no list, with a fresh result id that has the original's names and decorations. */
spvl_inst *spvl_clone_inst(spvl_module *m, const spvl_inst *inst);

void spvl_init_list(spvl_inst *sentinel);
/* Inserting before a list's sentinel appends. */
void spvl_insert_before(spvl_inst *position, spvl_inst *inst);
void spvl_move_before(spvl_inst *position, spvl_inst *inst);
void spvl_remove(spvl_inst *inst);
/* Removes `inst` and makes each use of it a use of `value`, in constant time. A `value` of 0 only removes. */
void spvl_replace(spvl_module *m, spvl_inst *inst, spvl_id value);

static inline bool spvl_skip_to_phi(spvl_inst **inst)
{
    while ((*inst)->op == SpvOpNop)
        *inst = (*inst)->next;
    return (*inst)->op == SpvOpPhi;
}

/* ---- Blocks and functions ---- */

/* An empty block, placed before `position`, or last if that is NULL. */
spvl_block *spvl_new_block(spvl_module *m, spvl_function *f, spvl_block *position);
void spvl_link_block(spvl_function *f, spvl_block *block, spvl_block *position);

/* Unlinks the block and removes its instructions. */
void spvl_remove_block(spvl_block *block);

static inline spvl_inst *spvl_terminator(const spvl_block *block)
{
    return block->label.prev;
}

spvl_inst *spvl_first_non_phi(const spvl_block *block);

/* Appends a function for `def`, an OpFunction that has its result id. */
spvl_function *spvl_add_function(spvl_module *m, spvl_inst *def);
void spvl_add_param(spvl_module *m, spvl_function *f, spvl_inst *param);
void spvl_add_local(spvl_module *m, spvl_function *f, spvl_inst *variable);
void spvl_remove_function(spvl_module *m, spvl_function *f);

typedef void spvl_visitor(spvl_module *m, spvl_inst *inst, void *context);
/* Visits the globals, and each function's declaration, parameters, variables and code. */
void spvl_visit_values(spvl_module *m, spvl_visitor *visit, void *context);
