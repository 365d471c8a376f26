/* usage: library RUNS MODULE [OPTION...]
 * Prints the least CPU time, in seconds, that the library takes on the module with the command's options. With many
 * runs it is also the program to profile, since start-up and files drop out. */
#include "cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    spvl_command command = {.options = spvl_options_create(), .output = "/dev/null"};
    if (argc < 3 || !command.options || !spvl_parse_arguments(&command, argv + 2))
        return fputs("usage: library RUNS MODULE [OPTION...]\n", stderr), 2;
    FILE *file = fopen(command.input, "rb");
    if (!file)
        return perror(command.input), 2;
    char *input = malloc(spvl_max_input_size());
    size_t size = input ? fread(input, 1, spvl_max_input_size(), file) : 0;
    fclose(file);

    double least = 0;
    for (long run = 0; run < strtol(argv[1], NULL, 10); run++) {
        double start = cpu_seconds();
        spvl_result *result = spvl_legalize(input, size, command.options);
        if (command.report)
            spvl_result_report(result);
        spvl_result_destroy(result);
        double took = cpu_seconds() - start;
        least = run == 0 || took < least ? took : least;
    }
    printf("%.6f\n", least);
    free(input);
    spvl_options_destroy(command.options);
    return 0;
}
