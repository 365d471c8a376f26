/* usage: measure RUNS COMMAND...
 * Prints the command's exit status, its least CPU time in seconds, and its peak memory in kilobytes. A child inherits
 * the peak memory of its parent, so the parent has to be smaller than Python. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CPU_LIMIT_SECONDS = 60 };

static double cpu_seconds(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1e-6;
}

static int run_quietly(char **command)
{
    pid_t child = fork();
    if (child == 0) {
        int sink = open("/dev/null", O_WRONLY);
        dup2(sink, STDOUT_FILENO);
        dup2(sink, STDERR_FILENO);
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_SECONDS, CPU_LIMIT_SECONDS});
        execvp(command[0], command);
        _exit(127);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return fputs("usage: measure RUNS COMMAND...\n", stderr), 2;
    struct rusage usage = {0};
    double least = CPU_LIMIT_SECONDS;
    int status = 0;
    for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--) {
        double before = cpu_seconds(&usage);
        status = run_quietly(argv + 2);
        getrusage(RUSAGE_CHILDREN, &usage);
        if (cpu_seconds(&usage) - before < least)
            least = cpu_seconds(&usage) - before;
    }
    printf("%d %.6f %ld\n", status, least, usage.ru_maxrss);
    return 0;
}
