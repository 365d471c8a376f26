#include "core/report/demangle.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* The demangler recurses, and each reference to an earlier part can double its output. */
enum { LONGEST_MANGLED = 512, MOST_REFERENCES = 32, LONGEST_DEMANGLED = 1024 };

/* The C++ ABI's own function, from the runtime that SPIRV-Tools needs anyway. Its header is C++ only. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

static bool is_cheap_to_demangle(const char *name)
{
    uint32_t references = 0;
    for (const char *at = name; (at = strpbrk(at, "ST")); at++)
        references += at[1] == '_' || (isalnum((unsigned char)at[1]) && at[2] == '_');
    return strlen(name) < LONGEST_MANGLED && references <= MOST_REFERENCES;
}

static void cut(char *at, size_t length)
{
    memmove(at, at + length, strlen(at + length) + 1);
}

/* clang marks a method with the address space of `this`, which the demangler does not know. */
static void drop_method_spaces(char *mangled)
{
    for (char *at = mangled; (at = strstr(at, "NU3AS")); at++)
        if (isdigit((unsigned char)at[strlen("NU3AS")]))
            cut(at + 1, strlen("U3AS0"));
}

/* The demangler writes OpenCL's address spaces as "AS1". Private and generic are the defaults, and go unsaid. */
static const char *spell_spaces(spvl_arena *arena, const char *name)
{
    static const char *const spaces[] = {"", " global", " constant", " local", ""};
    char *spelt = spvl_alloc(arena, 3 * strlen(name) + 1), *end = spelt;
    while (*name) {
        if (strncmp(name, " AS", 3) == 0 && name[3] >= '0' && name[3] <= '4' && !isalnum((unsigned char)name[4])) {
            end = stpcpy(end, spaces[name[3] - '0']);
            name += 4;
        } else {
            *end++ = *name++;
        }
    }
    return spelt;
}

static const char *demangle_itanium(spvl_arena *arena, const char *name)
{
    char *mangled = spvl_format(arena, "%s", name), copy[LONGEST_DEMANGLED];
    drop_method_spaces(mangled);
    char *demangled = __cxa_demangle(mangled, NULL, NULL, NULL);
    if (!demangled)
        return name;
    (void)snprintf(copy, sizeof copy, "%s", demangled);
    free(demangled);
    return spell_spaces(arena, copy);
}

const char *spvl_demangle(spvl_arena *arena, const char *name)
{
    static const char kernel_body[] = "__clang_ocl_kern_imp_";
    size_t length = strlen(name);
    if (strncmp(name, "_Z", 2) == 0 && is_cheap_to_demangle(name))
        name = demangle_itanium(arena, name);
    else if (length && strchr("(;", name[length - 1])) /* glslang's "mix(f1;f1;" */
        return spvl_format(arena, "%.*s", (int)strcspn(name, "("), name);
    if (strncmp(name, kernel_body, strlen(kernel_body)) == 0)
        name += strlen(kernel_body);
    return spvl_format(arena, "%s", name);
}
