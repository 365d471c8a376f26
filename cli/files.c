#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_SIZE = 64 << 10, MAX_LINKS = 40, NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777 };

typedef struct contents {
    const void *bytes;
    size_t size;
    const char *ending;
} contents;

bool spvl_is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Replaces the last part of `path`, a buffer of PATH_MAX bytes, as a symbolic link to `name` would. */
static bool replace_last_part(char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    size_t kept = slash && name[0] != '/' ? (size_t)(slash - path) + 1 : 0;
    if ((size_t)snprintf(path + kept, PATH_MAX - kept, "%s", name) < PATH_MAX - kept)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool stat_folder_of(const char *path, struct stat *status)
{
    char folder[PATH_MAX] = "";
    return replace_last_part(folder, path) && replace_last_part(folder, ".") && stat(folder, status) == 0;
}

bool spvl_is_same_file(const char *a, const char *b)
{
    struct stat of_a, of_b;
    if (spvl_is_standard_stream(a) || spvl_is_standard_stream(b))
        return strcmp(a, b) == 0;
    if (stat(a, &of_a) == 0 && stat(b, &of_b) == 0)
        return S_ISREG(of_a.st_mode) && is_same_inode(&of_a, &of_b);
    return strcmp(last_part(a), last_part(b)) == 0 && stat_folder_of(a, &of_a) && stat_folder_of(b, &of_b) &&
           is_same_inode(&of_a, &of_b);
}

/* Keeps the first failure's errno. */
static bool close_after(int file, bool succeeded)
{
    int cause = errno;
    bool closed = close(file) == 0;
    if (!succeeded)
        errno = cause;
    return succeeded && closed;
}

static char *read_all(int file, size_t most, size_t *size)
{
    char *bytes = NULL;
    size_t capacity = 0;
    for (*size = 0; *size < most;) {
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_READ_SIZE;
            char *larger = realloc(bytes, capacity);
            if (!larger)
                break;
            bytes = larger;
        }
        ssize_t count = read(file, bytes + *size, (capacity < most ? capacity : most) - *size);
        if (count < 0)
            break;
        *size += (size_t)count;
        if (count == 0 || *size == most)
            return bytes;
    }
    free(bytes);
    return NULL;
}

char *spvl_read_file(const char *path, size_t most, size_t *size)
{
    int file = spvl_is_standard_stream(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (file < 0)
        return NULL;
    char *bytes = read_all(file, most, size);
    close_after(file, bytes != NULL);
    return bytes;
}

static bool write_all(int file, const char *bytes, size_t size)
{
    for (ssize_t count; size; bytes += count, size -= (size_t)count)
        if ((count = write(file, bytes, size)) < 0)
            return false;
    return true;
}

static bool write_contents(int file, contents data)
{
    return write_all(file, data.bytes, data.size) && write_all(file, data.ending, strlen(data.ending));
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, char *resolved)
{
    char link[PATH_MAX];
    resolved[0] = 0;
    for (int links = 0; links < MAX_LINKS; links++) {
        if (!replace_last_part(resolved, path))
            return false;
        ssize_t length = readlink(resolved, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = 0;
        path = link;
    }
    errno = ELOOP;
    return false;
}

static bool write_and_rename(char *temporary, const char *path, mode_t mode, contents data)
{
    int file = mkstemp(temporary);
    if (file < 0)
        return false;
    /* Some file systems have no modes, which is no reason to fail. */
    (void)fchmod(file, mode);
    if (close_after(file, write_contents(file, data)) && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

static bool replace_file(const char *path, mode_t mode, contents data)
{
    char resolved[PATH_MAX], temporary[PATH_MAX];
    if (!follow_links(path, resolved) ||
        !replace_last_part(memcpy(temporary, resolved, strlen(resolved) + 1), ".spirv-legalize-XXXXXX"))
        return false;
    /* An interrupt waits until there is no temporary file to leave behind. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool succeeded = write_and_rename(temporary, resolved, mode, data);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return succeeded;
}

static mode_t mode_for_new_file(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return NEW_FILE_MODE & ~mask;
}

bool spvl_write_file(const char *path, const void *bytes, size_t size, const char *ending)
{
    contents data = {bytes, size, ending};
    struct stat old, stream;
    if (spvl_is_standard_stream(path))
        return write_contents(STDOUT_FILENO, data);
    if (stat(path, &old) != 0)
        return errno == ENOENT && replace_file(path, mode_for_new_file(), data);
    /* /dev/stdout may lead to a regular file that the shell opened, and that must stay the one that it opened. */
    for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++)
        if (fstat(file, &stream) == 0 && is_same_inode(&old, &stream))
            return write_contents(file, data);
    if (S_ISREG(old.st_mode) && old.st_nlink > 0)
        return access(path, W_OK) == 0 && replace_file(path, old.st_mode & PERMISSION_BITS, data);
    int file = open(path, O_WRONLY | O_TRUNC);
    return file >= 0 && close_after(file, write_contents(file, data));
}
