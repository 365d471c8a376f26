/* The spirv-legalize command. */
#include "cli/arguments.h"
#include "cli/files.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum exit_status { EXIT_VALID, EXIT_REFUSED, EXIT_USAGE, EXIT_BUG } exit_status;

static bool wants_color(void)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(no_color && no_color[0]) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* Strings in the module may hold bytes that would act on a terminal. */
static void print_disassembly(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_c1_control = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        if (is_c1_control)
            (void)fprintf(stderr, "\\xc2\\x%02x", *++at);
        else if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7F)
            (void)fprintf(stderr, "\\x%02x", *at);
        else
            (void)fputc(*at, stderr);
    }
}

static void trace(void *user, const char *pass, double seconds, const char *disassembly)
{
    const spvl_command *command = user;
    if (disassembly) {
        (void)fprintf(stderr, "; IR after pass %s\n", pass);
        print_disassembly(disassembly);
    }
    if (command->time_report)
        (void)fprintf(stderr, "%-32s %10.3f ms\n", pass, seconds * 1000);
    (void)fflush(stderr);
}

static bool save(const char *path, const void *bytes, size_t size, const char *ending)
{
    (void)fflush(stderr);
    return spvl_write_file(path, bytes, size, ending) || spvl_complain("cannot write '%s': %s", path, strerror(errno));
}

static exit_status exit_status_of(const spvl_result *result)
{
    if (spvl_result_status(result) == SPVL_STATUS_INTERNAL_ERROR)
        return EXIT_BUG;
    /* With --check, a module that could be legalized has errors too. */
    const spvl_diagnostic *diagnostic = NULL;
    for (size_t i = 0; (diagnostic = spvl_result_diagnostic(result, i)); i++)
        if (diagnostic->severity == SPVL_SEVERITY_ERROR)
            return EXIT_REFUSED;
    return spvl_result_status(result) == SPVL_STATUS_REFUSED ? EXIT_REFUSED : EXIT_VALID;
}

/* The report goes first, so that a run that fails for any reason leaves the output as it was. */
static exit_status deliver(const spvl_command *command, spvl_result *result)
{
    const char *name = spvl_is_standard_stream(command->input) ? "<stdin>" : command->input;
    const char *messages = spvl_result_messages(result, name, wants_color());
    const char *report = command->report ? spvl_result_report(result) : "";
    if (!messages || !report) {
        spvl_complain("out of memory");
        return EXIT_REFUSED;
    }
    (void)fputs(messages, stderr);
    size_t count = 0;
    const uint32_t *words = spvl_result_words(result, &count);
    if (command->report && !save(command->report, report, strlen(report), "\n"))
        return EXIT_USAGE;
    if (words && !save(command->output, words, count * sizeof *words, ""))
        return EXIT_USAGE;
    return exit_status_of(result);
}

static exit_status legalize(spvl_command *command)
{
    size_t size = 0;
    char *input = spvl_read_file(command->input, spvl_max_input_size() + 1, &size);
    if (!input) {
        spvl_complain("cannot read '%s': %s", command->input, strerror(errno));
        return EXIT_USAGE;
    }
    if (command->print_all || command->time_report)
        spvl_options_set_trace(command->options, trace, command);
    spvl_result *result = spvl_legalize(input, size, command->options);
    free(input);
    exit_status status = deliver(command, result);
    spvl_result_destroy(result);
    return status;
}

static bool print_information(const spvl_command *command)
{
    if (command->help)
        spvl_print_help();
    else if (command->version)
        printf("spirv-legalize %s\n", spvl_version());
    else if (spvl_explain(command->explain))
        (void)fputs(spvl_explain(command->explain), stdout);
    else
        return spvl_complain("no diagnostic has the code '%s'", command->explain);
    return (fflush(stdout) == 0 && !ferror(stdout)) || spvl_complain("cannot write '-': %s", strerror(errno));
}

static exit_status run(spvl_command *command, char **arguments)
{
    if (!spvl_parse_arguments(command, arguments))
        return EXIT_USAGE;
    if (command->help || command->version || command->explain)
        return print_information(command) ? EXIT_VALID : EXIT_USAGE;
    return legalize(command);
}

int main(int argc, char **argv)
{
    /* A closed pipe or a size limit is then a failed write, which is reported like any other. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    spvl_command command = {.options = spvl_options_create()};
    if (!command.options) {
        spvl_complain("out of memory");
        return EXIT_REFUSED;
    }
    exit_status status = run(&command, argv + (argc > 0));
    spvl_options_destroy(command.options);
    return (int)status;
}
