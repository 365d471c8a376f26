#include "core/io/input.h"

#include "core/analysis/rules.h"
#include "core/io/tools.h"
#include "core/report/report.h"
#include "core/support/limits.h"

#include <spirv/unified1/OpenCLDebugInfo100.h>

static bool starts_with(const char *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static spvl_id find_opencl_debug_set(const uint32_t *words, size_t count)
{
    static const char name[] = "OpenCL.DebugInfo.100";
    for (size_t at = SPVL_HEADER_WORDS, length; (length = spvl_length_at((spvl_words){words, count}, at));
         at += length) {
        SpvOp op = (SpvOp)(words[at] & 0xFFFF);
        if (op == SpvOpMemoryModel)
            break;
        if (op == SpvOpExtInstImport && length == 2 + spvl_string_words(name) &&
            memcmp(&words[at + 2], name, sizeof name) == 0)
            return words[at + 1];
    }
    return 0;
}

/* Makes the set's instructions DebugInfoNone, but for those whose numbers are bits of `kept`. Returns the new count. */
static size_t blank_debug_instructions(uint32_t *words, size_t count, spvl_id set, uint64_t kept)
{
    enum { SET = 3, NUMBER, BLANK_LENGTH };
    size_t from = SPVL_HEADER_WORDS, to = from;
    for (size_t length; (length = spvl_length_at((spvl_words){words, count}, from)); from += length) {
        uint32_t *inst = memmove(words + to, words + from, length * sizeof *words);
        if ((inst[0] & 0xFFFF) == SpvOpExtInst && length >= BLANK_LENGTH && inst[SET] == set &&
            !(inst[NUMBER] < 64 && kept >> inst[NUMBER] & 1)) {
            inst[0] = BLANK_LENGTH << 16 | SpvOpExtInst;
            inst[NUMBER] = OpenCLDebugInfo100DebugInfoNone;
        }
        to += inst[0] >> 16;
    }
    memmove(words + to, words + from, (count - from) * sizeof *words);
    return to + count - from;
}

static uint32_t *own_input(spvl_module *m, const void *bytes, size_t size)
{
    uint32_t *words = memcpy(spvl_alloc(&m->arena, size), bytes, size);
    m->input = words;
    return words;
}

/* llvm-spirv 15 writes debug types that stop the parser, with an id of 0 or a storage class that does not exist. The
 * instructions that give diagnostics their names are spared if the rest is enough. Returns the new count. */
static size_t get_past_debug_info(spvl_module *m, size_t count)
{
    const uint64_t naming = 1ULL << OpenCLDebugInfo100DebugSource | 1ULL << OpenCLDebugInfo100DebugFunction |
                            1ULL << OpenCLDebugInfo100DebugGlobalVariable |
                            1ULL << OpenCLDebugInfo100DebugLocalVariable | 1ULL << OpenCLDebugInfo100DebugDeclare;
    spvl_id set = find_opencl_debug_set(m->input, count);
    if (!set || spvl_parses(m, (spvl_words){m->input, count}))
        return count;
    uint32_t *words = own_input(m, m->input, count * sizeof *words);
    count = blank_debug_instructions(words, count, set, naming);
    bool is_past = spvl_parses(m, (spvl_words){words, count});
    if (!is_past) {
        count = blank_debug_instructions(words, count, set, 0);
        is_past = spvl_parses(m, (spvl_words){words, count});
    }
    if (is_past) {
        spvl_note_irregularity(m, 0, "the debug information cannot be parsed");
        spvl_warn(m, "debug-info-dropped", NULL, "the debug information cannot be parsed, and was dropped");
    }
    return count;
}

static void load_binary(spvl_module *m, const char *bytes, size_t size, bool is_swapped)
{
    if (size % 4 != 0 || size / 4 < SPVL_HEADER_WORDS)
        spvl_fail(m, "malformed", NULL, "the module is cut short: it has %zu bytes", size);
    if (is_swapped) {
        uint32_t *words = own_input(m, bytes, size);
        for (size_t i = 0; i < size / 4; i++)
            words[i] = __builtin_bswap32(words[i]);
        spvl_note_irregularity(m, 0, "the words are not in this machine's byte order");
    } else if ((uintptr_t)bytes % sizeof *m->input != 0) {
        own_input(m, bytes, size);
    } else {
        m->input = (const void *)bytes;
    }
    m->input_word_count = get_past_debug_info(m, size / 4);
}

/* spirv-dis writes the version in a comment, which the assembler does not read. */
static uint32_t version_of_text(const spvl_module *m, const char *text)
{
    static const char marker[] = "; Version: 1.";
    const char *found = strstr(text, marker);
    const char *minor = found ? found + strlen(marker) : "";
    return *minor >= '0' && *minor <= '6' ? SPVL_SPIRV(1, *minor - '0') : m->options->target->newest_spirv;
}

static void load_text(spvl_module *m, const char *bytes, size_t size)
{
    char *text = memcpy(spvl_alloc(&m->arena, size + 1), bytes, size);
    if (strspn(text, " \t\r\n") == size)
        spvl_fail(m, "not-spirv", NULL, "the input is empty; run a frontend first to make a SPIR-V module");
    if (strlen(text) != size)
        spvl_fail(m, "not-spirv", NULL, "the input is neither a SPIR-V binary nor UTF-8 assembly text");
    if (!strstr(text, "OpMemoryModel") && !strstr(text, "OpCapability")) {
        bool is_glsl = strstr(text, "#version");
        spvl_fail(m, "not-spirv", NULL, "the input is %s",
                  is_glsl ? "GLSL source; run `glslangValidator -V` on it first"
                          : "text, but not SPIR-V assembly; compile it to SPIR-V first");
    }
    /* Only a line feed ends a comment. */
    for (char *end = strchr(text, '\n') ? NULL : text; end && (end = strchr(end, '\r'));)
        *end = '\n';
    uint32_t *words = spvl_assemble(m, text, &m->input_word_count);
    words[1] = version_of_text(m, text);
    m->input = words;
    m->report->assembly = text;
}

void spvl_load_input(spvl_module *m, const void *bytes, size_t size)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const char *start = size ? bytes : "";
    uint32_t magic = 0;
    if (size > SPVL_MAX_INPUT_BYTES)
        spvl_fail(m, "limit", NULL, "the input has %zu bytes; the limit is %d", size, SPVL_MAX_INPUT_BYTES);
    memcpy(&magic, start, SPVL_MIN(size, sizeof magic));
    if (magic == SpvMagicNumber || magic == __builtin_bswap32(SpvMagicNumber))
        load_binary(m, start, size, magic != SpvMagicNumber);
    else if (starts_with(start, size, "BC\xC0\xDE") || starts_with(start, size, "\xDE\xC0\x17\x0B"))
        spvl_fail(m, "not-spirv", NULL, "the input is LLVM bitcode; run `llvm-spirv` on it first");
    else if (starts_with(start, size, "\xFF\xFE") || starts_with(start, size, "\xFE\xFF"))
        spvl_fail(m, "not-spirv", NULL, "the input is UTF-16 text; save it as UTF-8");
    else if (starts_with(start, size, byte_order_mark))
        load_text(m, start + strlen(byte_order_mark), size - strlen(byte_order_mark));
    else
        load_text(m, start, size);
}
