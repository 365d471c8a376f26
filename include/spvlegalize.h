/* libspvlegalize: turns Physical-style SPIR-V into Vulkan-valid Logical SPIR-V.
 *
 * The library has no global state, never prints and never exits. Any number of threads may call it at once, and may
 * share options that none of them changes. Structs are only ever handed out by pointer, and only grow at the end. */
#ifndef SPVLEGALIZE_H
#define SPVLEGALIZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPVL_VERSION "0.1.0"
#define SPVL_API __attribute__((visibility("default")))

/* The version of the library in use, which may be newer than SPVL_VERSION. */
SPVL_API const char *spvl_version(void);

/* ---- Options ---- */

typedef struct spvl_options spvl_options;

typedef enum spvl_flag {
    SPVL_FLAG_NO_VARIABLE_POINTERS,    /* Branch instead of using variable pointers, and remove the input's. */
    SPVL_FLAG_PHYSICAL_STORAGE_BUFFER, /* Pass a kernel's buffers by device address. */
    SPVL_FLAG_NATIVE_MATH,             /* Use Vulkan's fast maths in place of OpenCL-accurate maths. */
    SPVL_FLAG_CLSPV_REFLECTION,        /* Embed the interface as NonSemantic.ClspvReflection. */
    SPVL_FLAG_SKIP_VALIDATION,         /* Do not run the SPIRV-Tools validator on the output. */
    SPVL_FLAG_VALIDATE_AFTER_ALL,      /* Check the module's consistency after each pass. */
    SPVL_FLAG_CHECK,                   /* List each broken rule, and give the status but not the module. */
    SPVL_FLAG_RECORD_REWRITES,         /* Keep a list of the rewrites, which costs time on large modules. */
    SPVL_FLAG_TRACE_DISASSEMBLY        /* Give the trace function the module's text after each pass. */
} spvl_flag;

/* Called after each pass. `disassembly` is NULL without SPVL_FLAG_TRACE_DISASSEMBLY, and lasts only for the call. */
typedef void (*spvl_trace_function)(void *user, const char *pass, double seconds, const char *disassembly);

/* Returns the defaults (vulkan1.2, every flag off, all passes), or NULL if memory ran out. */
SPVL_API spvl_options *spvl_options_create(void);
/* Accepts NULL. */
SPVL_API void spvl_options_destroy(spvl_options *options);
SPVL_API void spvl_options_set_flag(spvl_options *options, spvl_flag flag, bool on);
/* Takes a name such as "vulkan1.1". Returns false, and changes nothing, if there is no such environment. */
SPVL_API bool spvl_options_set_target_env(spvl_options *options, const char *name);
/* Accepts recursion, with a stack of `frames` frames. 0, the default, refuses it. */
SPVL_API void spvl_options_set_max_recursion_depth(spvl_options *options, uint32_t frames);
/* Runs only the passes added, in that order. Returns false if there is no such pass or memory ran out. */
SPVL_API bool spvl_options_add_pass(spvl_options *options, const char *name);
/* Keeps only the entry points added. Copies `name`. Returns false if memory ran out. */
SPVL_API bool spvl_options_add_entry_point(spvl_options *options, const char *name);
SPVL_API void spvl_options_set_trace(spvl_options *options, spvl_trace_function trace, void *user);

/* The passes that spvl_options_add_pass accepts, counted from 0. Both return NULL past the last. */
SPVL_API const char *spvl_pass_name(size_t index);
SPVL_API const char *spvl_pass_summary(size_t index);

/* ---- Legalizing ---- */

typedef struct spvl_result spvl_result;

typedef enum spvl_status {
    SPVL_STATUS_UNCHANGED,      /* The input was already legal; the output is the input. */
    SPVL_STATUS_LEGALIZED,      /* The output is a rewritten module. */
    SPVL_STATUS_REFUSED,        /* There is no output; the diagnostics say why. */
    SPVL_STATUS_INTERNAL_ERROR, /* The output failed its own checks and was discarded. */
    SPVL_STATUS_OUT_OF_MEMORY
} spvl_status;

/* `input` is `size` bytes of SPIR-V of either byte order, or of assembly text; the caller may free it afterwards.
 * NULL `options` are the defaults. Release the result with spvl_result_destroy. If memory runs out the result is NULL,
 * which every function here accepts. */
SPVL_API spvl_result *spvl_legalize(const void *input, size_t size, const spvl_options *options);
/* The most bytes that spvl_legalize accepts, so that a caller knows when to stop reading a stream. */
SPVL_API size_t spvl_max_input_size(void);
/* Frees the result and everything borrowed from it. */
SPVL_API void spvl_result_destroy(spvl_result *result);
SPVL_API spvl_status spvl_result_status(const spvl_result *result);
/* The output module, owned by the result. NULL, with a count of 0, if there is none. */
SPVL_API const uint32_t *spvl_result_words(const spvl_result *result, size_t *word_count);
/* The JSON report, owned by the result. NULL if memory ran out. */
SPVL_API const char *spvl_result_report(spvl_result *result);
/* The diagnostics as the command prints them, owned by the result: empty if there are none, NULL if memory ran out.
 * `input_name` starts those that have no source location. `color` adds ANSI escapes; there are never any others. */
SPVL_API const char *spvl_result_messages(spvl_result *result, const char *input_name, bool color);

/* ---- What a result holds. Each list is read by index until it gives NULL. ---- */

/* A place in the input module. */
typedef struct spvl_site {
    bool known;            /* False for a remark on the module as a whole. */
    uint32_t id;           /* The instruction's result id, or 0 if it has none. */
    uint32_t instruction;  /* The instruction's index, from 0. */
    const char *function;  /* NULL outside functions. */
    const char *file;      /* NULL without debug information. */
    uint32_t line, column; /* From 1; 0 if not known. */
    /* Only a diagnostic and its notes have the rest. */
    const char *source_line; /* NULL unless the module embeds its source. */
    const char *disassembly; /* The instruction as spirv-dis prints it, or as the assembly text has it. */
    uint32_t assembly_line;  /* Its line in the assembly text; 0 for a binary. */
} spvl_site;

typedef struct spvl_rewrite {
    const char *pass, *kind, *message;
    const spvl_site *site;
} spvl_rewrite;

typedef enum spvl_severity { SPVL_SEVERITY_ERROR, SPVL_SEVERITY_WARNING } spvl_severity;

typedef struct spvl_note {
    const struct spvl_note *next;
    const char *message;
    const spvl_site *site;
} spvl_note;

typedef struct spvl_diagnostic {
    spvl_severity severity;
    const char *code, *message, *help;
    const spvl_site *site;
    const spvl_note *notes; /* A list, or NULL. */
    const char *rule;       /* The rule behind the code, in a sentence. */
    bool is_mendable;       /* With SPVL_FLAG_CHECK: a run without it mends this, and `help` says how. */
} spvl_diagnostic;

typedef enum spvl_requirement_kind {
    SPVL_REQUIRES_CAPABILITY, /* A SPIR-V capability. */
    SPVL_REQUIRES_EXTENSION,  /* A SPIR-V extension. */
    SPVL_REQUIRES_FEATURE,    /* A Vulkan device feature for the host to enable, by its member name. */
    SPVL_REQUIRES_PROPERTY    /* A Vulkan device property for the host to check, by its member or bit name. */
} spvl_requirement_kind;

typedef struct spvl_requirement {
    spvl_requirement_kind kind;
    const char *name;
    const char *reason;    /* For features and properties; otherwise NULL. */
    const spvl_site *site; /* What needed a feature or property first. */
} spvl_requirement;

/* Stands for a number that does not apply. */
#define SPVL_NONE UINT32_MAX

typedef enum spvl_argument_kind {
    SPVL_ARGUMENT_STORAGE_BUFFER,
    SPVL_ARGUMENT_SAMPLED_IMAGE,
    SPVL_ARGUMENT_STORAGE_IMAGE,
    SPVL_ARGUMENT_SAMPLER,
    SPVL_ARGUMENT_WORKGROUP,
    SPVL_ARGUMENT_PUSH_CONSTANT,
    SPVL_ARGUMENT_UNIFORM_MEMBER,
    SPVL_ARGUMENT_DEVICE_ADDRESS,
    SPVL_ARGUMENT_UNIFORM_TEXEL_BUFFER,
    SPVL_ARGUMENT_STORAGE_TEXEL_BUFFER
} spvl_argument_kind;

typedef struct spvl_argument {
    const struct spvl_argument *next;
    uint32_t index;
    spvl_argument_kind kind;
    const char *name; /* NULL if the input has none. */
    uint32_t set, binding, offset, size, spec_id, element_size, identity_spec_id;
    /* For an image or sampler that the kernel asks about. These are 0 where they do not apply. */
    uint32_t channel_order_spec_id, channel_data_type_spec_id, unnormalized_spec_id;
} spvl_argument;

typedef struct spvl_entry_point {
    const char *name;
    bool is_kernel; /* If false it was a shader, kept its interface, and nothing below applies. */
    const spvl_argument *arguments;
    uint32_t workgroup_size[3];          /* Zeros unless the kernel requires a size. */
    uint32_t workgroup_size_spec_ids[3]; /* SPVL_NONE if the host need not pass the size. */
    uint32_t work_dim_spec_id;
    uint32_t push_constant_size;
} spvl_entry_point;

/* A storage buffer that the host must supply for the module itself. */
typedef struct spvl_buffer {
    const char *role;
    uint32_t set, binding, size;
    const uint8_t *data; /* `size` initial bytes, or NULL for zeros. */
} spvl_buffer;

/* OpenCL's addressing modes, in SPIR-V's order. */
typedef enum spvl_addressing {
    SPVL_ADDRESS_NONE,
    SPVL_ADDRESS_CLAMP_TO_EDGE,
    SPVL_ADDRESS_CLAMP,
    SPVL_ADDRESS_REPEAT,
    SPVL_ADDRESS_MIRRORED_REPEAT
} spvl_addressing;

/* A literal sampler, which the host must create and bind. */
typedef struct spvl_sampler {
    uint32_t set, binding;
    spvl_addressing addressing;
    bool normalized_coordinates, linear_filter;
    bool integer_border; /* It samples integer images, and so needs an integer border color. */
} spvl_sampler;

/* Empty without SPVL_FLAG_RECORD_REWRITES. */
SPVL_API const spvl_rewrite *spvl_result_rewrite(const spvl_result *result, size_t index);
SPVL_API const spvl_diagnostic *spvl_result_diagnostic(const spvl_result *result, size_t index);
SPVL_API const spvl_requirement *spvl_result_requirement(const spvl_result *result, size_t index);
SPVL_API const spvl_entry_point *spvl_result_entry_point(const spvl_result *result, size_t index);
SPVL_API const spvl_buffer *spvl_result_buffer(const spvl_result *result, size_t index);
SPVL_API const spvl_sampler *spvl_result_sampler(const spvl_result *result, size_t index);

/* Formats the `size` bytes that kernels left in the buffer whose role is "printf". As snprintf does, writes at most
 * `capacity` bytes, ends them with a NUL and returns the whole text's length. */
SPVL_API size_t spvl_format_printf(const void *buffer, size_t size, char *text, size_t capacity);

/* The long explanation of a diagnostic code, or NULL if there is no such code. */
SPVL_API const char *spvl_explain(const char *code);

#ifdef __cplusplus
}
#endif
#endif
