/* Legalizes a module through the library, and prints the first rewrite of each kind with a count of the others.
 *
 *   cc rewrites.c $(pkg-config --cflags --libs spvlegalize) -o rewrites
 *   ./rewrites kernel.spv
 */
#include <spvlegalize.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t count_kind(const spvl_result *result, const char *kind, size_t end)
{
    size_t count = 0;
    for (size_t i = 0; i < end && spvl_result_rewrite(result, i); i++)
        count += strcmp(spvl_result_rewrite(result, i)->kind, kind) == 0;
    return count;
}

static void print_result(const spvl_result *result)
{
    const spvl_diagnostic *diagnostic;
    for (size_t i = 0; (diagnostic = spvl_result_diagnostic(result, i)); i++)
        fprintf(stderr, "%s: %s\n", diagnostic->code, diagnostic->message);

    const spvl_rewrite *rewrite;
    for (size_t i = 0; (rewrite = spvl_result_rewrite(result, i)); i++) {
        if (count_kind(result, rewrite->kind, i))
            continue;
        size_t others = count_kind(result, rewrite->kind, SIZE_MAX) - 1;
        printf("%s: %s", rewrite->pass, rewrite->message);
        printf(others ? " (and %zu more)\n" : "\n", others);
    }
}

int main(int argc, char **argv)
{
    static char input[1 << 24];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    size_t size = file ? fread(input, 1, sizeof input, file) : 0;
    if (!file || !feof(file)) {
        fputs("usage: rewrites MODULE.spv (of less than 16 MB)\n", stderr);
        return 2;
    }
    fclose(file);

    spvl_options *options = spvl_options_create();
    if (!options)
        return 1;
    spvl_options_set_flag(options, SPVL_FLAG_RECORD_REWRITES, true);
    spvl_result *result = spvl_legalize(input, size, options);
    spvl_options_destroy(options);
    if (!result)
        return 1;

    print_result(result);
    size_t word_count;
    bool succeeded = spvl_result_words(result, &word_count) != NULL;
    spvl_result_destroy(result);
    return succeeded ? 0 : 1;
}
