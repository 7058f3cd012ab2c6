/* libsym: functions, inline frames, files and lines for addresses in native and JIT code.
 *
 * Ownership. Each handle is freed by the one function named for it, which accepts NULL. Arguments are not
 * kept after a call, except the modules that are added to a process. Text belongs to the handle that gave it,
 * is as the file spells it, and so may hold control characters and bad UTF-8.
 *
 * Threading. There is no global state. One thread at a time uses a module, or a process and its modules.
 * Results never change, so any threads may read them, also during other look-ups.
 *
 * Compatibility. Structures and enumerations grow only at their ends. */
#ifndef SYM_H
#define SYM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sym_module sym_module;
typedef struct sym_process sym_process;
typedef struct sym_results sym_results;

/* Filled by a function that returns NULL or -1. The pointer to it may be NULL. Its size is fixed. Such a
 * function also sets errno: ENOMEM if memory ran out, EINVAL for a wrong argument, EBADMSG for a file that is
 * damaged or of another kind, ENOTSUP for one past a limit, or what a system call gave, such as ENOENT. */
struct sym_error {
    char message[1024];
};

enum sym_open_flag {
    SYM_NO_DWARF = 1,   /* symbol tables only */
    SYM_DEBUGINFOD = 2, /* ask the servers in DEBUGINFOD_URLS; without it no connection is opened */
};

/* Zero it, then set `size`. Zero is each field's default. */
struct sym_options {
    size_t size;                       /* sizeof(struct sym_options) */
    uint32_t flags;                    /* of sym_open_flag */
    uint32_t jobs;                     /* the threads that one look-up may use */
    const char *architecture;          /* picks one image of a fat Mach-O file, such as "arm64" */
    const char *sysroot;               /* the system's debug files are looked for below this folder */
    const char *const *symbol_folders; /* more places for debug files; NULL ends the list */
};

enum sym_lookup_flag {
    SYM_DEMANGLE = 1,
    SYM_RELATIVE = 2, /* a binary's addresses count from its image base; ignored for a process */
};

enum sym_status {
    SYM_FOUND = 0,
    SYM_NO_SYMBOL = 1,    /* no known function covers it; there may still be a file and a line */
    SYM_OUTSIDE_CODE = 2, /* the binary has no code there */
    SYM_NOT_LOADED = 3,   /* JIT code was there, but not at that time */
    SYM_UNMAPPED = 4,     /* the process had no module there at that time */
};

enum sym_answer_flag {
    SYM_AMBIGUOUS =
        1, /* other JIT functions were there too, and no time tells them apart: this is the last */
};

struct sym_answer {
    uint32_t status;          /* a sym_status */
    uint32_t flags;           /* of sym_answer_flag */
    size_t frame_count;       /* at least 1 if it was found */
    const sym_module *module; /* or NULL */
    uint64_t function_offset; /* of the address, within the outermost function */
    uint64_t function_size;   /* both are 0 if its extent is not known */
};

/* Text that is not known is NULL, and numbers 0. */
struct sym_frame {
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    const char *function_file; /* where the function is declared */
    uint32_t function_line;
};

/* Opens an ELF or Mach-O file with its debug files, a GSYM or Breakpad file, a jitdump or a perf map.
 * `options` may be NULL. The files are mapped, and must not shrink while it is open. */
sym_module *sym_module_open(const char *path, const struct sym_options *options, struct sym_error *error);
void sym_module_close(sym_module *module);

/* The build id or UUID in lower-case hex; empty if there is none. */
const char *sym_module_id(const sym_module *module);

/* Each kind of problem met so far, counting from 0, and then NULL. `code`, unless NULL, gets a name that
 * never changes, such as "build-id-mismatch". Look-ups may add problems. If there was no memory for the text,
 * it is "out of memory", and errno is ENOMEM. */
const char *sym_module_warning(sym_module *module, size_t index, const char **code);

/* Takes the file's own addresses, in any order. One large call is much faster than many small ones. An
 * address without a name is an answer, not a failure. */
sym_results *sym_module_lookup(sym_module *module, const uint64_t *addresses, size_t count, uint32_t flags,
                               struct sym_error *error);

/* A process borrows its modules, which must outlive it. One module may serve many processes. */
sym_process *sym_process_new(struct sym_error *error);
void sym_process_free(sym_process *process);

/* From `time` on, `size` bytes at `start` show the binary from `file_offset`, in place of what was there. A
 * NULL module makes them anonymous or unmapped. Calls may come in any order of time. Returns 0 or -1. */
int sym_process_add_mapping(sym_process *process, sym_module *module, uint64_t start, uint64_t size,
                            uint64_t file_offset, uint64_t time, struct sym_error *error);

/* Adds a jitdump or a perf map. `clock_offset` is added to a dump's times. Returns 0 or -1. */
int sym_process_add_jit(sym_process *process, sym_module *module, int64_t clock_offset,
                        struct sym_error *error);

/* `times` has one for each address, or is NULL to ask about the end. */
sym_results *sym_process_lookup(sym_process *process, const uint64_t *addresses, const uint64_t *times,
                                size_t count, uint32_t flags, struct sym_error *error);

/* These return NULL past the end. Depth 0 is the innermost frame, and the last is the function that was not
 * inlined. What they return lasts until the results are freed or their modules closed. */
const struct sym_answer *sym_results_answer(const sym_results *results, size_t index);
const struct sym_frame *sym_results_frame(const sym_results *results, size_t index, size_t depth);
void sym_results_free(sym_results *results);

/* A name that never changes, such as "no-symbol". */
const char *sym_status_name(uint32_t status);

#ifdef __cplusplus
}
#endif

#endif
