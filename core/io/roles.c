/* SPIRV-Tools knows the grammar, but its parser would take a quarter of our time. Code repeats a few shapes of
 * instruction, so it is asked about each shape once. If anything is amiss it gets the whole module, and says what. */
#include "core/io/roles.h"

#include "core/io/input.h"
#include "core/io/tools.h"
#include "core/report/report.h"
#include "core/support/limits.h"

enum { BUCKETS = 512, MOST_SHAPES_IN_A_BUCKET = 16, EXT_SET_WORD = 3, EXT_NUMBER_WORD };

typedef struct shape {
    const struct shape *next;
    const uint32_t *sample;
    const uint8_t *roles;
} shape;

typedef struct classifier {
    spvl_module *m;
    uint8_t *roles;
    spvl_id highest_id;
    uint32_t instruction_count;
    SPVL_VEC(uint32_t) defined_at; /* A table by id. */
    spvl_ids switches;             /* Where each starts. */
    const shape *buckets[BUCKETS];
} classifier;

static uint32_t length_of(const uint32_t *inst)
{
    return inst[0] >> 16;
}

static bool is_extended(const uint32_t *inst)
{
    return (inst[0] & 0xFFFF) == SpvOpExtInst && length_of(inst) > EXT_NUMBER_WORD;
}

/* NULL if there is none. */
static const uint32_t *definition_of(const classifier *c, spvl_id id)
{
    return SPVL_GET(c->defined_at, id) ? c->m->input + c->defined_at.at[id] : NULL;
}

/* Parses `inst` in a module of its own, after the instructions that its shape depends on. NULL if that fails. */
static const uint8_t *parse_alone(const classifier *c, const uint32_t *inst, const uint32_t *first,
                                  const uint32_t *second)
{
    const uint32_t *parts[] = {first, second, inst};
    size_t count = SPVL_HEADER_WORDS;
    for (size_t i = 0; i < SPVL_LENGTH(parts); i++)
        count += parts[i] ? length_of(parts[i]) : 0;
    uint32_t *words = SPVL_NEW(&c->m->pass_arena, uint32_t, count), *end = words + SPVL_HEADER_WORDS;
    memcpy(words, c->m->input, SPVL_HEADER_WORDS * sizeof *words);
    for (size_t i = 0; i < SPVL_LENGTH(parts); i++) {
        if (!parts[i])
            continue;
        memcpy(end, parts[i], length_of(parts[i]) * sizeof *words);
        end += length_of(parts[i]);
    }
    uint8_t *roles = spvl_alloc(&c->m->pass_arena, count);
    return spvl_parse_roles(c->m, (spvl_words){words, count}, roles) ? NULL : roles + count - length_of(inst);
}

static bool has_shape(const uint32_t *inst, const shape *known)
{
    if (inst[0] != known->sample[0] || (is_extended(inst) && inst[EXT_SET_WORD] != known->sample[EXT_SET_WORD]))
        return false;
    for (uint32_t i = 1; i < length_of(inst); i++)
        if (known->roles[i] == SPVL_WORD_KEYWORD && inst[i] != known->sample[i])
            return false;
    return true;
}

static const uint8_t *roles_of(classifier *c, const uint32_t *inst)
{
    uint32_t key = inst[0] + (is_extended(inst) ? inst[EXT_NUMBER_WORD] << 8 : 0), tried = 0;
    const shape **bucket = &c->buckets[(key * 0x9E3779B1U >> 16) % BUCKETS];
    for (const shape *known = *bucket; known && tried++ < MOST_SHAPES_IN_A_BUCKET; known = known->next)
        if (has_shape(inst, known))
            return known->roles;
    shape *added = SPVL_NEW(&c->m->pass_arena, shape, 1);
    *added = (shape){*bucket, inst,
                     parse_alone(c, inst, is_extended(inst) ? definition_of(c, inst[EXT_SET_WORD]) : NULL, NULL)};
    *bucket = added;
    return added->roles;
}

/* Returns false if an id is 0, or beyond the limit of any bound. */
static bool take_roles(classifier *c, uint32_t at, const uint8_t *roles)
{
    const uint32_t *inst = c->m->input + at, length = length_of(inst);
    uint8_t *taken = c->roles + at;
    uint32_t highest_less_one = 0, result = 0;
    for (uint32_t i = 1; i < length; i++) {
        uint8_t role = taken[i] = roles[i];
        highest_less_one = SPVL_MAX(highest_less_one, spvl_word_is_id(role) ? inst[i] - 1 : 0);
        result = role == SPVL_WORD_RESULT ? inst[i] : result;
    }
    c->highest_id = SPVL_MAX(c->highest_id, highest_less_one + 1);
    if (highest_less_one >= SPVL_MAX_ID_BOUND)
        return false;
    if (result)
        SPVL_SET(&c->m->pass_arena, c->defined_at, result, at);
    return true;
}

/* A switch's literals are as wide as its selector, which llvm-spirv may define further down. */
static bool classify_switch(classifier *c, uint32_t at)
{
    const uint32_t *inst = c->m->input + at, *selector = length_of(inst) > 1 ? definition_of(c, inst[1]) : NULL;
    const uint32_t *type = selector ? definition_of(c, selector[1]) : NULL;
    if (!type || type == selector)
        return false;
    const uint32_t stand_in[] = {3 << 16 | SpvOpUndef, selector[1], inst[1]};
    const uint8_t *roles = parse_alone(c, inst, type, stand_in);
    return roles && take_roles(c, at, roles);
}

static bool classify_code(classifier *c, uint32_t code_start)
{
    const spvl_module *m = c->m;
    for (uint32_t at = SPVL_HEADER_WORDS; at < m->input_word_count; at += length_of(m->input + at)) {
        const uint32_t *inst = m->input + at;
        if (!spvl_length_at((spvl_words){m->input, m->input_word_count}, at))
            return false;
        c->instruction_count++;
        if (at >= code_start && (inst[0] & 0xFFFF) == SpvOpSwitch) {
            SPVL_PUSH(&c->m->pass_arena, c->switches, at);
            continue;
        }
        const uint8_t *roles = at < code_start ? c->roles + at : roles_of(c, inst);
        if (!roles || !take_roles(c, at, roles))
            return false;
    }
    SPVL_EACH (i, c->switches)
        if (!classify_switch(c, c->switches.at[i]))
            return false;
    return true;
}

static uint32_t find_code_start(const spvl_module *m)
{
    size_t at = SPVL_HEADER_WORDS;
    while (at < m->input_word_count && length_of(m->input + at) && (m->input[at] & 0xFFFF) != SpvOpFunction)
        at += length_of(m->input + at);
    return (uint32_t)SPVL_MIN(at, m->input_word_count);
}

/* The slow way, which also takes what the shapes cannot. */
static void classify_whole_module(classifier *c)
{
    spvl_module *m = c->m;
    memset(c->roles, 0, m->input_word_count);
    const char *problem = spvl_parse_roles(m, (spvl_words){m->input, m->input_word_count}, c->roles);
    if (problem)
        spvl_fail(m, "malformed", NULL, "the module cannot be parsed: %s", problem);
    c->highest_id = c->instruction_count = 0;
    for (size_t i = SPVL_HEADER_WORDS; i < m->input_word_count; i++)
        c->highest_id = spvl_word_is_id(c->roles[i]) ? SPVL_MAX(c->highest_id, m->input[i]) : c->highest_id;
    for (size_t i = SPVL_HEADER_WORDS; i < m->input_word_count; i += length_of(m->input + i))
        c->instruction_count++;
}

spvl_classified spvl_classify_input_words(spvl_module *m)
{
    classifier c = {.m = m, .roles = spvl_alloc(&m->pass_arena, m->input_word_count)};
    uint32_t code_start = find_code_start(m);
    SPVL_RESERVE(&m->pass_arena, c.defined_at, SPVL_MIN(m->input[3], (uint32_t)m->input_word_count));
    if (spvl_parse_roles(m, (spvl_words){m->input, code_start}, c.roles) || !classify_code(&c, code_start) ||
        c.highest_id >= m->input[3])
        classify_whole_module(&c);
    return (spvl_classified){c.roles, c.highest_id, c.instruction_count};
}
