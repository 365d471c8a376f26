/* Changes whole instructions and ids, so that most inputs get past the parser and many reach the passes. */
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_WORDS = 5, GENERATOR = 2, BOUND = 3, MOST_WORDS = 1 << 16, MOST_TRIES = 8, SEARCH_LENGTH = 200 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

typedef struct instruction {
    uint32_t start, length, op, type, id;
} instruction;

typedef struct module {
    uint32_t words[MOST_WORDS], word_count, room;
    bool is_id[MOST_WORDS]; /* Whether the word uses an id, as a result type or an operand. */
    instruction instructions[MOST_WORDS];
    uint32_t count;
    uint64_t random;
} module;

static uint32_t below(module *m, uint32_t bound)
{
    m->random = m->random * 6364136223846793005U + 1442695040888963407U;
    return bound ? (uint32_t)(m->random >> 33) % bound : 0;
}

static spv_result_t note_instruction(void *user, const spv_parsed_instruction_t *parsed)
{
    module *m = user;
    const instruction *last = m->count ? &m->instructions[m->count - 1] : NULL;
    uint32_t start = last ? last->start + last->length : HEADER_WORDS;
    m->instructions[m->count++] =
        (instruction){start, parsed->num_words, parsed->opcode, parsed->type_id, parsed->result_id};
    memset(m->is_id + start, false, parsed->num_words);
    for (const spv_parsed_operand_t *operand = parsed->operands; operand < parsed->operands + parsed->num_operands;
         operand++)
        m->is_id[start + operand->offset] =
            operand->type == SPV_OPERAND_TYPE_ID || operand->type == SPV_OPERAND_TYPE_TYPE_ID ||
            operand->type == SPV_OPERAND_TYPE_SCOPE_ID || operand->type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
    return SPV_SUCCESS;
}

static bool parse(module *m)
{
    static spv_context context;
    context = context ? context : spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    m->count = 0;
    return m->word_count > HEADER_WORDS && m->words[0] == SpvMagicNumber &&
           spvBinaryParse(context, m, m->words, m->word_count, NULL, note_instruction, NULL) == SPV_SUCCESS;
}

static const instruction *any(module *m)
{
    return &m->instructions[below(m, m->count)];
}

/* Mostly one shortly before, which is likely to be in the same function and to dominate. */
static const instruction *near(module *m, const instruction *inst)
{
    uint32_t index = (uint32_t)(inst - m->instructions), distance = below(m, 1U << below(m, 8));
    return below(m, 4) == 0 || distance > index ? any(m) : inst - distance;
}

static instruction definition(const module *m, uint32_t id)
{
    for (uint32_t i = 0; i < m->count; i++)
        if (m->instructions[i].id == id)
            return m->instructions[i];
    return (instruction){0};
}

/* Another id: one of the same type, one whose type is of the same kind, one with the same opcode, or any. */
static uint32_t substitute(module *m, const instruction *user, uint32_t id)
{
    instruction old = definition(m, id);
    uint32_t likeness = below(m, 8), kind = old.type ? definition(m, old.type).op : 0;
    for (int step = 0; step < SEARCH_LENGTH; step++) {
        const instruction *other = near(m, user);
        if (!other->id || other->id == id)
            continue;
        if (likeness == 0 || (likeness == 1 && !other->type == !old.type))
            return other->id;
        if (likeness == 2 || !old.type ? other->op == old.op
            : likeness == 3            ? other->type && definition(m, other->type).op == kind
                                       : other->type == old.type)
            return other->id;
    }
    return id;
}

static uint32_t other_literal(module *m, uint32_t old)
{
    static const uint32_t edges[] = {0, 1, 2, 3, 4, 8, 16, 32, 64, 255, 65536, INT32_MAX, 1U << 31, UINT32_MAX};
    switch (below(m, 5)) {
    case 0:
        return old + below(m, 9) - 4;
    case 1:
        return old ^ 1U << below(m, 32);
    case 2:
        return below(m, 1U << below(m, 9));
    default:
        return edges[below(m, sizeof edges / sizeof *edges)];
    }
}

static void change_word(module *m, const instruction *inst)
{
    uint32_t at = inst->start + 1 + below(m, inst->length - 1);
    if (inst->length > 1 && (m->is_id[at] || m->words[at] != inst->id))
        m->words[at] = m->is_id[at] ? substitute(m, inst, m->words[at]) : other_literal(m, m->words[at]);
}

/* Opcodes that are close in number mostly take the same operands. */
static void change_opcode(module *m, const instruction *inst)
{
    uint32_t choice = below(m, 4);
    uint32_t op = choice == 0 ? any(m)->op : choice == 1 ? below(m, SpvOpPtrDiff + 1) : inst->op + below(m, 13) - 6;
    m->words[inst->start] = inst->length << 16 | (op & 0xFFFF);
}

/* Replaces `removed` words at `at` by `count` others, which may lie in the module. */
static bool splice(module *m, uint32_t at, uint32_t removed, const uint32_t *words, uint32_t count)
{
    static uint32_t saved[MOST_WORDS];
    if (m->word_count - removed + count > m->room)
        return false;
    memcpy(saved, words, count * sizeof *words);
    memmove(m->words + at + count, m->words + at + removed, (m->word_count - at - removed) * sizeof *words);
    memcpy(m->words + at, saved, count * sizeof *words);
    m->word_count += count - removed;
    return true;
}

static void redirect_uses(module *m, uint32_t from, uint32_t to, uint32_t first_word)
{
    for (uint32_t at = first_word; at < m->word_count; at++)
        if (m->is_id[at] && m->words[at] == from && (first_word == HEADER_WORDS || below(m, 2)))
            m->words[at] = to;
}

static void remove_instruction(module *m, const instruction *inst)
{
    if (inst->id)
        redirect_uses(m, inst->id, substitute(m, inst, inst->id), HEADER_WORDS);
    splice(m, inst->start, inst->length, m->words, 0);
}

/* The copy takes over some of the later uses, so that a further change to it has an effect. */
static void copy_instruction(module *m, const instruction *inst)
{
    const instruction *source = near(m, inst);
    uint32_t id = source->id ? m->words[BOUND]++ : 0;
    if (id)
        redirect_uses(m, source->id, id, inst->start);
    if (splice(m, inst->start, 0, m->words + source->start, source->length) && id)
        m->words[inst->start + (source->type ? 2 : 1)] = id;
}

/* Passes a value through a new instruction, of the kinds that pointers go through. */
static void interpose(module *m, const instruction *inst)
{
    static const uint32_t ops[] = {SpvOpSelect,      SpvOpCopyObject,     SpvOpBitcast,       SpvOpLoad,
                                   SpvOpAccessChain, SpvOpPtrAccessChain, SpvOpConvertUToPtr, SpvOpConvertPtrToU};
    uint32_t op = ops[below(m, sizeof ops / sizeof *ops)], id = m->words[BOUND]++, end = inst->start + inst->length;
    uint32_t words[6] = {0, inst->type, id, near(m, inst)->id, inst->id, substitute(m, inst, inst->id)}, length = 4;
    if (op == SpvOpSelect) {
        for (int step = 0; step < SEARCH_LENGTH && definition(m, definition(m, words[3]).type).op != SpvOpTypeBool;
             step++)
            words[3] = near(m, inst)->id;
        length = 6;
    } else if (op == SpvOpAccessChain || op == SpvOpPtrAccessChain) {
        words[4] = words[3];
        words[3] = inst->id;
        length = 5;
    }
    words[0] = length << 16 | op;
    redirect_uses(m, inst->id, id, end);
    splice(m, end, 0, words, length);
}

static void change_length(module *m, const instruction *inst)
{
    uint32_t end = inst->start + inst->length, word = below(m, 2) ? near(m, inst)->id : other_literal(m, 0);
    if (inst->length > 1 && below(m, 2) && splice(m, end - 1, 1, &word, 0))
        m->words[inst->start] -= 1 << 16;
    else if (splice(m, end, 0, &word, 1))
        m->words[inst->start] += 1 << 16;
}

static void mutate(module *m)
{
    const instruction *inst = any(m);
    for (int step = 0; step < 3 && (inst->op == SpvOpName || inst->op == SpvOpMemberName); step++)
        inst = any(m);
    uint32_t choice = below(m, 32);
    if (choice < 2)
        m->words[GENERATOR] = choice ? m->words[GENERATOR] ^ 1U << below(m, 16) : below(m, 1 << 16);
    else if (choice < 6)
        change_opcode(m, inst);
    else if (choice < 9)
        remove_instruction(m, inst);
    else if (choice < 12)
        copy_instruction(m, inst);
    else if (choice < 15 && inst->type)
        interpose(m, inst);
    else if (choice < 16)
        change_length(m, inst);
    else
        change_word(m, inst);
}

static bool load(module *m, const uint8_t *data, size_t size)
{
    m->word_count = (uint32_t)(size / sizeof *m->words);
    if (m->word_count > m->room)
        return false;
    memcpy(m->words, data, m->word_count * sizeof *m->words);
    return parse(m);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static module m;
    m.random = seed;
    m.room = max_size / sizeof *m.words < MOST_WORDS ? (uint32_t)(max_size / sizeof *m.words) : MOST_WORDS;
    for (int attempt = 0; attempt < MOST_TRIES && below(&m, 64) != 0 && load(&m, data, size); attempt++) {
        mutate(&m);
        if (!parse(&m))
            continue;
        memcpy(data, m.words, m.word_count * sizeof *m.words);
        return m.word_count * sizeof *m.words;
    }
    return LLVMFuzzerMutate(data, size, max_size);
}
