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

/* llvm-spirv 15 describes a private pointer with a storage class that does not exist, and which stops the parser. */
static bool mend_debug_pointers(uint32_t *words, size_t count)
{
    static const char set[] = "OpenCL.DebugInfo.100";
    enum { IMPORT_WORDS = 2 + (sizeof set + 3) / 4, POINTER_WORDS = 8, SET = 3, NUMBER, STORAGE_CLASS = 6 };
    spvl_id import = 0;
    bool has_mended = false;
    for (size_t at = SPVL_HEADER_WORDS, length; at < count && (length = words[at] >> 16) && length <= count - at;
         at += length) {
        uint32_t *inst = words + at, op = inst[0] & 0xFFFF;
        if (op == SpvOpFunction || (op == SpvOpMemoryModel && !import))
            break;
        if (op == SpvOpExtInstImport && length == IMPORT_WORDS && memcmp(inst + 2, set, sizeof set) == 0)
            import = inst[1];
        if (op == SpvOpExtInst && length == POINTER_WORDS && inst[SET] == import &&
            inst[NUMBER] == OpenCLDebugInfo100DebugTypePointer && inst[STORAGE_CLASS] == UINT32_MAX) {
            inst[STORAGE_CLASS] = SpvStorageClassFunction;
            has_mended = true;
        }
    }
    return has_mended;
}

static void load_binary(spvl_module *m, const char *bytes, size_t size, bool is_swapped)
{
    if (size % 4 != 0 || size / 4 < SPVL_HEADER_WORDS)
        spvl_fail(m, "malformed", NULL, "the module is cut short: it has %zu bytes", size);
    uint32_t *words = memcpy(spvl_alloc(&m->report->arena, size), bytes, size);
    for (size_t i = 0; is_swapped && i < size / 4; i++)
        words[i] = __builtin_bswap32(words[i]);
    if (is_swapped)
        spvl_note_irregularity(m, 0, "the words are not in this machine's byte order");
    if (mend_debug_pointers(words, size / 4))
        spvl_note_irregularity(m, 0, "the debug information names a storage class that does not exist");
    m->input = words;
    m->input_word_count = size / 4;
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
