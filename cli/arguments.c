#include "cli/arguments.h"

#include "cli/files.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum action {
    OUTPUT,
    TARGET_ENV,
    REPORT,
    ENTRY_POINT,
    VARIABLE_POINTERS,
    RECURSION_DEPTH,
    EXPLAIN,
    SET_FLAG,
    CHECK,
    PRINT_ALL,
    TIME_REPORT,
    HELP,
    VERSION
} action;

typedef struct option {
    const char *name;
    const char *value; /* What --help calls it, or NULL if the option takes none. */
    const char *summary;
    action action;
    spvl_flag flag;
} option;

#define TARGETS "vulkan1.0, vulkan1.1, vulkan1.1spv1.4, vulkan1.2, vulkan1.3 or vulkan1.4"

static const option options[] = {
    {"-o", "OUTPUT", "Write the module here; - is standard output", .action = OUTPUT},
    {"--target-env", "ENV", "The Vulkan version to target; vulkan1.2 by default", .action = TARGET_ENV},
    {"--report", "FILE", "Write the JSON report, also when the module is refused", .action = REPORT},
    {"--entry-point", "NAME", "Keep only the entry points named; may be repeated", .action = ENTRY_POINT},
    {"--variable-pointers", "auto|never", "Use variable pointers where needed, or branch instead",
     .action = VARIABLE_POINTERS},
    {"--physical-storage-buffer", NULL, "Pass buffers by device address, so that they may hold pointers", SET_FLAG,
     SPVL_FLAG_PHYSICAL_STORAGE_BUFFER},
    {"--max-recursion-depth", "N", "Accept recursion, with a stack of N frames", .action = RECURSION_DEPTH},
    {"--native-math", NULL, "Use Vulkan's fast maths in place of OpenCL-accurate maths", SET_FLAG,
     SPVL_FLAG_NATIVE_MATH},
    {"--clspv-reflection", NULL, "Also embed the interface as NonSemantic.ClspvReflection", SET_FLAG,
     SPVL_FLAG_CLSPV_REFLECTION},
    {"--skip-validation", NULL, "Do not run the SPIRV-Tools validator", SET_FLAG, SPVL_FLAG_SKIP_VALIDATION},
    {"--check", NULL, "Write no module; list each broken rule and whether it can be mended", .action = CHECK},
    {"--explain", "CODE", "Print the long explanation of a diagnostic", .action = EXPLAIN},
    {"--print-all", NULL, "Print the module after each pass", .action = PRINT_ALL},
    {"--time-report", NULL, "Print the time that each pass takes", .action = TIME_REPORT},
    {"--validate-after-all", NULL, "Check the module after each pass", SET_FLAG, SPVL_FLAG_VALIDATE_AFTER_ALL},
    {"--help", NULL, "Print this text", .action = HELP},
    {"--version", NULL, "Print the version", .action = VERSION},
};

enum { OPTION_COUNT = sizeof options / sizeof *options, SUMMARY_COLUMN = 34 };

bool spvl_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("spirv-legalize: error: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static void print_summary(int column, const char *summary)
{
    printf("%*s%s\n", column < SUMMARY_COLUMN ? SUMMARY_COLUMN - column : 1, "", summary);
}

void spvl_print_help(void)
{
    puts("Usage: spirv-legalize [options] [INPUT] -o OUTPUT\n\n"
         "Turns Physical-style SPIR-V into Logical SPIR-V that Vulkan accepts.\n"
         "INPUT is a SPIR-V binary or assembly text; - or no INPUT is standard input.\n\n"
         "Options:");
    for (const option *o = options; o < options + OPTION_COUNT; o++) {
        const char *separator = !o->value ? "" : o->name[1] == '-' ? "=" : " ";
        print_summary(printf("  %s%s%s", o->name, separator, o->value ? o->value : ""), o->summary);
    }
    puts("\nENV is " TARGETS ".\n\n"
         "Passes (naming any runs just those, in the order given, and skips the Vulkan checks):");
    for (size_t i = 0; spvl_pass_name(i); i++)
        print_summary(printf("  --%s", spvl_pass_name(i)), spvl_pass_summary(i));
    puts("\nExit status:\n"
         "  0  The output is valid for the target\n"
         "  1  The module was refused, or --check found a broken rule\n"
         "  2  Wrong usage, or a file could not be read or written\n"
         "  3  A bug in spirv-legalize; nothing was written");
}

static bool set_recursion_depth(spvl_command *command, const char *value)
{
    char *end = NULL;
    unsigned long long frames = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)value[0]) || *end || frames == 0 || frames > UINT32_MAX)
        return spvl_complain("--max-recursion-depth takes a positive number of frames, not '%s'", value);
    spvl_options_set_max_recursion_depth(command->options, (uint32_t)frames);
    return true;
}

static bool apply_value(spvl_command *command, action what, const char *value)
{
    switch (what) {
    case OUTPUT:
        command->output = value;
        return true;
    case REPORT:
        command->report = value;
        return true;
    case EXPLAIN:
        command->explain = value;
        return true;
    case TARGET_ENV:
        return spvl_options_set_target_env(command->options, value) ||
               spvl_complain("--target-env takes " TARGETS ", not '%s'", value);
    case ENTRY_POINT:
        return spvl_options_add_entry_point(command->options, value) || spvl_complain("out of memory");
    case VARIABLE_POINTERS:
        spvl_options_set_flag(command->options, SPVL_FLAG_NO_VARIABLE_POINTERS, strcmp(value, "never") == 0);
        return strcmp(value, "never") == 0 || strcmp(value, "auto") == 0 ||
               spvl_complain("--variable-pointers takes auto or never, not '%s'", value);
    default:
        return set_recursion_depth(command, value);
    }
}

static void apply_switch(spvl_command *command, const option *o)
{
    if (o->action == SET_FLAG)
        spvl_options_set_flag(command->options, o->flag, true);
    command->check |= o->action == CHECK;
    command->print_all |= o->action == PRINT_ALL;
    command->time_report |= o->action == TIME_REPORT;
    command->help |= o->action == HELP;
    command->version |= o->action == VERSION;
}

static const option *find_option(const char *name, size_t length)
{
    for (const option *o = options; o < options + OPTION_COUNT; o++)
        if (strlen(o->name) == length && strncmp(o->name, name, length) == 0)
            return o;
    return NULL;
}

static bool add_pass(spvl_command *command, const char *argument)
{
    command->has_passes = true;
    return (argument[1] == '-' && spvl_options_add_pass(command->options, argument + 2)) ||
           spvl_complain("there is no option '%s'; --help lists them", argument);
}

/* Moves `*cursor` on if the option's value is the next argument. */
static bool parse_option(spvl_command *command, char ***cursor)
{
    const char *argument = strcmp(**cursor, "-h") == 0 ? "--help" : **cursor;
    size_t length = strcspn(argument, "=");
    const option *o = find_option(argument, length);
    if (!o)
        return add_pass(command, argument);
    if (!o->value) {
        apply_switch(command, o);
        return !argument[length] || spvl_complain("%s takes no value", o->name);
    }
    const char *value = argument[length] ? argument + length + 1 : *++*cursor;
    if (!value || !value[0])
        return spvl_complain("%s needs a value: %s", o->name, o->value);
    return apply_value(command, o->action, value);
}

static bool check_combination(const spvl_command *command)
{
    if (command->help || command->version || command->explain)
        return true;
    if (!command->output && !command->check)
        return spvl_complain("no output is named; give -o OUTPUT, or --check to write none (see --help)");
    if (command->check && command->has_passes)
        return spvl_complain("--check judges the module as it stands, and so takes no passes");
    if (command->report && command->output && !command->check && spvl_is_same_file(command->report, command->output))
        return spvl_complain("the report and the output would both go to '%s'", command->report);
    if (command->report && !spvl_is_standard_stream(command->report) &&
        spvl_is_same_file(command->report, command->input))
        return spvl_complain("the report would overwrite the input '%s'", command->input);
    return true;
}

bool spvl_parse_arguments(spvl_command *command, char **arguments)
{
    bool are_options_over = false;
    for (char **at = arguments; *at; at++) {
        if (are_options_over || (*at)[0] != '-' || !(*at)[1]) {
            if (command->input)
                return spvl_complain("there are two inputs, '%s' and '%s'; spirv-link joins modules", command->input,
                                     *at);
            command->input = *at;
        } else if (strcmp(*at, "--") == 0) {
            are_options_over = true;
        } else if (!parse_option(command, &at)) {
            return false;
        }
    }
    if (!command->input)
        command->input = "-";
    spvl_options_set_flag(command->options, SPVL_FLAG_CHECK, command->check);
    spvl_options_set_flag(command->options, SPVL_FLAG_RECORD_REWRITES, command->report != NULL);
    spvl_options_set_flag(command->options, SPVL_FLAG_TRACE_DISASSEMBLY, command->print_all);
    return check_combination(command);
}
