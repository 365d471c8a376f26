/* The command line. */
#pragma once

#include "spvlegalize.h"

typedef struct spvl_command {
    spvl_options *options;
    const char *input, *output, *report, *explain; /* Each but the input is NULL if not given. */
    bool check, print_all, time_report, help, version, has_passes;
} spvl_command;

/* Fills `command`, whose options must exist. Returns false after saying what is wrong. */
bool spvl_parse_arguments(spvl_command *command, char **arguments);
void spvl_print_help(void);
/* Prints "spirv-legalize: error: ..." and returns false. */
bool spvl_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
