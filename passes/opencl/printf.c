/* printf, as a record appended to a buffer (printf_buffer.h). */
#include "core/build/control.h"
#include "core/build/parts.h"
#include "core/ir/header.h"
#include "core/ir/layout.h"
#include "core/ir/notes.h"
#include "core/report/report.h"
#include "passes/opencl/lowering.h"
#include "passes/opencl/printf_buffer.h"

enum { CAPACITY = SPVL_PRINTF_BUFFER_BYTES / 4 - 1, LONGEST_KNOWN_STRING = 4096 };

/* One word of a record, or a string that is only known at run time. */
typedef struct piece {
    spvl_id word;
    spvl_id string, length, word_count;
} piece;

typedef SPVL_VEC(piece) pieces;

static spvl_id buffer_of(spvl_lowering *lowering)
{
    spvl_module *m = lowering->m;
    if (lowering->printf_buffer)
        return lowering->printf_buffer;
    lowering->printf_buffer = spvl_add_word_buffer(m);
    spvl_add_module_buffer(m, lowering->printf_buffer, "printf", SPVL_PRINTF_BUFFER_BYTES, NULL);
    return lowering->printf_buffer;
}

static spvl_id word_at(spvl_builder *b, spvl_id buffer, spvl_id index)
{
    spvl_id type = spvl_pointer_type(b->m, SpvStorageClassStorageBuffer, spvl_uint_type(b->m, 32));
    return SPVL_BUILD(b, SpvOpAccessChain, type, buffer, spvl_u32(b->m, 0), index);
}

static bool keeps_address(const spvl_module *m, const spvl_inst *inst)
{
    for (uint32_t i = 1; spvl_op_is_chain((SpvOp)inst->op) && i < inst->count; i++)
        if (!spvl_constant_equals(m, inst->args[i], 0))
            return false;
    return spvl_is_derived_pointer(m, inst);
}

/* The text, followed by a word of NULs; or NULL unless `pointer` is plainly the start of a constant. */
static const char *known_string(spvl_module *m, spvl_id pointer)
{
    const spvl_inst *def = spvl_def(m, pointer);
    while (keeps_address(m, def))
        def = spvl_arg_def(m, def, 0);
    if (def->op != SpvOpVariable || def->args[0] != SpvStorageClassUniformConstant || def->count < 2)
        return NULL;
    int64_t size = spvl_size_of(m, spvl_arg_type(m, def, 1));
    uint8_t *bytes = size > LONGEST_KNOWN_STRING ? NULL : spvl_alloc(&m->pass_arena, (size_t)size + 4);
    return bytes && spvl_write_constant(m, def->args[1], bytes) ? (const char *)bytes : NULL;
}

static spvl_id character_at(spvl_builder *b, spvl_id string, spvl_id index)
{
    spvl_id byte = spvl_uint_type(b->m, 8);
    return spvl_resize(b, spvl_load(b, spvl_step_pointer(b, string, byte, index, byte), SPVL_PLAIN_ACCESS), 32);
}

static void add_word(spvl_module *m, pieces *record, spvl_id word)
{
    SPVL_PUSH(&m->pass_arena, *record, (piece){.word = word});
}

static void add_string(spvl_builder *b, pieces *record, spvl_id pointer)
{
    spvl_module *m = b->m;
    const char *text = known_string(m, pointer);
    if (text) {
        spvl_operands words = {0};
        spvl_push_string(&m->pass_arena, &words, text);
        add_word(m, record, spvl_u32(m, words.count << SPVL_PRINTF_COUNT_SHIFT));
        SPVL_EACH (i, words)
            add_word(m, record, spvl_u32(m, (uint32_t)words.at[i]));
        return;
    }
    spvl_inst *length = spvl_begin_repeat(b, spvl_u32(m, 0));
    spvl_id next = ADD_K(length->id, 1);
    spvl_end_repeat(b, length, next, IS_K(IEqual, character_at(b, pointer, length->id), 0));
    spvl_id word_count = ADD_K(SHR_K(length->id, 2), 1);
    add_word(m, record, SHL_K(word_count, SPVL_PRINTF_COUNT_SHIFT));
    SPVL_PUSH(&m->pass_arena, *record, (piece){0, pointer, length->id, word_count});
}

static void add_number(spvl_builder *b, pieces *record, spvl_id value)
{
    spvl_module *m = b->m;
    /* C promotes a float to double, which would ask the device for doubles and tell no more. */
    const spvl_inst *def = spvl_def(m, value);
    if (def->op == SpvOpFConvert && spvl_width(m, spvl_arg_type(m, def, 0)) < WIDTH_OF(value))
        value = spvl_arg(m, def, 0);
    if (!spvl_is_numeric(m, TYPE_OF(value)))
        value = spvl_take_part(b, value, 0);
    uint32_t lanes = spvl_lanes(m, TYPE_OF(value));
    add_word(m, record, spvl_u32(m, lanes << SPVL_PRINTF_COUNT_SHIFT | WIDTH_OF(value) / 8));
    for (uint32_t i = 0; i < lanes; i++) {
        spvl_id lane = spvl_lane(b, value, i);
        if (WIDTH_OF(lane) < 64)
            add_word(m, record, spvl_resize(b, spvl_bits_of(b, lane), 32));
        for (uint32_t half = 0; WIDTH_OF(lane) == 64 && half < 2; half++)
            add_word(m, record, spvl_take_part(b, lane, half));
    }
}

/* Steps over the next conversion, and returns its letter; 0 if there is none. */
static char next_conversion(const char **format)
{
    while (*format && (*format = strchr(*format, '%'))) {
        *format += 1 + strspn(*format + 1, "-+ #0123456789.vhl");
        char letter = **format;
        *format += letter != 0;
        if (letter != '%')
            return letter;
    }
    return 0;
}

static bool gather(const spvl_operation *o, pieces *record)
{
    spvl_builder *b = o->b;
    spvl_module *m = b->m;
    const char *format = known_string(m, o->x);
    add_string(b, record, o->x);
    for (uint32_t i = SPVL_EXT_FIRST_ARG + 1; i < o->inst->count; i++) {
        spvl_id value = spvl_arg(m, o->inst, i), type = TYPE_OF(value);
        char letter = next_conversion(&format);
        if (spvl_is_pointer(m, type) &&
            (letter ? letter == 's' : spvl_storage_class(m, type) == SpvStorageClassUniformConstant))
            add_string(b, record, value);
        else if (spvl_is_numeric(m, type) || spvl_is_pointer(m, type) || type == spvl_bool_type(m))
            add_number(b, record, value);
        else
            return false;
    }
    return true;
}

/* Past its end, the string's NUL is read again. */
static void copy_string(spvl_builder *at, spvl_id buffer, spvl_id start, const piece *string)
{
    spvl_builder body, *b = &body;
    spvl_id zero = spvl_u32(at->m, 0), word = zero;
    spvl_id index = spvl_build_loop(at, zero, string->word_count, spvl_u32(at->m, 1), b);
    for (uint32_t i = 0; i < 4; i++) {
        spvl_id character = character_at(b, string->string, GLSL(UMin, ADD_K(SHL_K(index, 2), i), string->length));
        word = OR(word, SHL_K(character, 8 * i));
    }
    spvl_store(b, word_at(b, buffer, ADD(start, index)), word, SPVL_PLAIN_ACCESS);
}

static void write_record(spvl_builder *b, spvl_id buffer, spvl_id index, const pieces *record)
{
    SPVL_EACH (i, *record) {
        const piece *next = &record->at[i];
        if (next->string)
            copy_string(b, buffer, index, next);
        else
            spvl_store(b, word_at(b, buffer, index), next->word, SPVL_PLAIN_ACCESS);
        index = next->string ? ADD(index, next->word_count) : ADD_K(index, 1);
    }
}

static spvl_id update_count(spvl_builder *b, SpvOp op, spvl_id buffer, spvl_id value)
{
    spvl_id zero = spvl_u32(b->m, 0);
    return SPVL_BUILD(b, op, TYPE_OF(value), word_at(b, buffer, zero), spvl_u32(b->m, SpvScopeDevice), zero, value);
}

/* The count is held back so that it cannot wrap. A record that straddles the end leaves its length, which stops a
 * reader. */
static void give_up_record(spvl_builder *b, spvl_id buffer, spvl_id taken, spvl_id length)
{
    update_count(b, SpvOpAtomicUMin, buffer, spvl_u32(b->m, CAPACITY));
    spvl_fork fork = spvl_begin_fork(b, IS_K(ULessThan, taken, CAPACITY), 2, NULL);
    spvl_builder arm = spvl_fork_arm(&fork, 0);
    spvl_store(&arm, word_at(&arm, buffer, spvl_op_constant(&arm, SpvOpIAdd, taken, 1)), length, SPVL_PLAIN_ACCESS);
}

spvl_id spvl_printf_rule(const spvl_operation *o)
{
    spvl_builder *b = o->b;
    spvl_module *m = b->m;
    pieces record = {0};
    add_word(m, &record, 0);
    if (!gather(o, &record))
        return spvl_refuse_operation(o, "unsupported", "printf takes only numbers, vectors, strings and pointers");
    spvl_id length = spvl_u32(m, 0), buffer = buffer_of(o->lowering);
    SPVL_EACH (i, record)
        length = record.at[i].string ? ADD(length, record.at[i].word_count) : ADD_K(length, 1);
    record.at[0].word = length;

    spvl_id taken = update_count(b, SpvOpAtomicIAdd, buffer, length), start = ADD_K(taken, 1);
    spvl_id fits = IS_K(ULessThanEqual, ADD(taken, length), CAPACITY);
    spvl_fork fork = spvl_begin_fork(b, fits, 2, NULL);
    spvl_builder if_fits = spvl_fork_arm(&fork, 0), if_full = spvl_fork_arm(&fork, 1);
    write_record(&if_fits, buffer, start, &record);
    give_up_record(&if_full, buffer, taken, length);
    return SELECT(fits, spvl_constant(m, o->type, 0), spvl_constant(m, o->type, UINT64_MAX));
}
