#include "core/io/tools.h"

#include "core/io/input.h"
#include "core/report/report.h"

#include <stdio.h>

enum { MESSAGE_SIZE = 1024 };

typedef struct outcome {
    spv_result_t result;
    size_t line;
    char message[MESSAGE_SIZE];
} outcome;

static void conclude(outcome *out, spv_context context, spv_diagnostic diagnostic)
{
    (void)snprintf(out->message, sizeof out->message, "%s", diagnostic ? diagnostic->error : "no reason given");
    for (size_t end = strlen(out->message); end && strchr(" \n", out->message[end - 1]);)
        out->message[--end] = 0;
    out->line = diagnostic ? diagnostic->position.line + 1 : 0;
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
}

/* Returns NULL instead of jumping when memory runs out, so that the caller can free `bytes` first. */
static void *try_to_copy(spvl_arena *arena, const void *bytes, size_t size)
{
    jmp_buf here, *outer = arena->escape;
    void *volatile copy = NULL;
    arena->escape = &here;
    if (setjmp(here) == 0)
        copy = memcpy(spvl_alloc(arena, size + 1), bytes, size);
    arena->escape = outer;
    return copy;
}

/* A source language means nothing to the code, but SPIRV-Tools rejects a module whose language is newer than itself, as
 * Zig, Slang and Rust are to 2023.1. Returns a copy that names none of those, if the module does. */
static spvl_words hide_new_languages(spvl_module *m, spvl_words words)
{
    uint32_t *copy = NULL;
    for (size_t at = SPVL_HEADER_WORDS, length; (length = spvl_length_at(words, at)); at += length) {
        SpvOp op = (SpvOp)(words.at[at] & 0xFFFF);
        if (op == SpvOpFunction)
            break;
        if (op != SpvOpSource || length == 1 || words.at[at + 1] <= SpvSourceLanguageSYCL)
            continue;
        if (!copy)
            copy = memcpy(SPVL_NEW(&m->pass_arena, uint32_t, words.count), words.at, words.count * sizeof *copy);
        copy[at + 1] = SpvSourceLanguageUnknown;
    }
    return (spvl_words){copy ? copy : words.at, words.count};
}

bool spvl_parses(spvl_module *m, spvl_words words)
{
    words = hide_new_languages(m, words);
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_result_t result = spvBinaryParse(context, NULL, words.at, words.count, NULL, NULL, NULL);
    spvContextDestroy(context);
    return result == SPV_SUCCESS;
}

static spvl_word_role role_of(spv_operand_type_t type)
{
    switch (type) {
    case SPV_OPERAND_TYPE_ID:
    case SPV_OPERAND_TYPE_TYPE_ID:
    case SPV_OPERAND_TYPE_SCOPE_ID:
    case SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID:
        return SPVL_WORD_ID;
    case SPV_OPERAND_TYPE_RESULT_ID:
        return SPVL_WORD_RESULT;
    case SPV_OPERAND_TYPE_LITERAL_INTEGER:
        return SPVL_WORD_NUMBER;
    default:
        return SPVL_WORD_KEYWORD;
    }
}

static spv_result_t classify_instruction(void *cursor, const spv_parsed_instruction_t *inst)
{
    uint8_t **roles = cursor;
    for (uint16_t i = 0; i < inst->num_operands; i++)
        (*roles)[inst->operands[i].offset] = (uint8_t)role_of(inst->operands[i].type);
    if (inst->type_id)
        (*roles)[1] = SPVL_WORD_TYPE;
    *roles += inst->num_words;
    return SPV_SUCCESS;
}

const char *spvl_parse_roles(spvl_module *m, spvl_words words, uint8_t *roles)
{
    words = hide_new_languages(m, words);
    uint8_t *cursor = roles + SPVL_HEADER_WORDS;
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = NULL;
    outcome out;
    out.result = spvBinaryParse(context, &cursor, words.at, words.count, NULL, classify_instruction, &diagnostic);
    conclude(&out, context, diagnostic);
    return out.result == SPV_SUCCESS ? NULL : spvl_format(&m->pass_arena, "%s", out.message);
}

uint32_t *spvl_assemble(spvl_module *m, const char *text, size_t *word_count)
{
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = NULL;
    spv_binary binary = NULL;
    outcome out;
    out.result = spvTextToBinaryWithOptions(context, text, strlen(text), SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS,
                                            &binary, &diagnostic);
    conclude(&out, context, diagnostic);
    if (out.result != SPV_SUCCESS)
        spvl_fail(m, "malformed", NULL, "line %zu of the assembly text: %s", out.line, out.message);
    *word_count = binary->wordCount;
    uint32_t *words = try_to_copy(&m->arena, binary->code, binary->wordCount * sizeof *words);
    spvBinaryDestroy(binary);
    if (!words)
        longjmp(*m->arena.escape, SPVL_ESCAPE_OUT_OF_MEMORY);
    return words;
}

const char *spvl_disassemble(spvl_module *m, spvl_words words, uint32_t options)
{
    words = hide_new_languages(m, words);
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = NULL;
    spv_text text = NULL;
    outcome out;
    out.result = spvBinaryToText(context, words.at, words.count, options, &text, &diagnostic);
    conclude(&out, context, diagnostic);
    if (out.result != SPV_SUCCESS)
        return spvl_format(&m->pass_arena, "; cannot disassemble: %s\n", out.message);
    const char *copy = try_to_copy(&m->pass_arena, text->str, text->length);
    spvTextDestroy(text);
    if (!copy)
        longjmp(*m->arena.escape, SPVL_ESCAPE_OUT_OF_MEMORY);
    return copy;
}

static spv_result_t run_validator(spv_context context, spvl_words words, bool friendly_names,
                                  spv_diagnostic *diagnostic)
{
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetFriendlyNames(options, friendly_names);
    /* The device features behind these layouts are the shader author's to ask for; we never change a layout. */
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, true);
    spvValidatorOptionsSetAllowLocalSizeId(options, true);
    spv_result_t result =
        spvValidateWithOptions(context, options, &(spv_const_binary_t){words.at, words.count}, diagnostic);
    spvValidatorOptionsDestroy(options);
    return result;
}

const char *spvl_validate(spvl_module *m, spvl_words words, spv_target_env env)
{
    words = hide_new_languages(m, words);
    spv_context context = spvContextCreate(env);
    spv_diagnostic diagnostic = NULL;
    outcome out;
    /* Working out friendly names takes a parse of its own, which only a complaint is worth. */
    out.result = run_validator(context, words, false, NULL);
    if (out.result != SPV_SUCCESS)
        run_validator(context, words, true, &diagnostic);
    conclude(&out, context, diagnostic);
    return out.result == SPV_SUCCESS ? NULL : spvl_format(&m->pass_arena, "%s", out.message);
}
