/* client JOBS FILE ADDRESS...: prints all that sym.h says of the addresses, from the module and then from a
 * process. Like the tools, it ends with "out of memory", but only if errno is ENOMEM. */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libsym/include/sym.h"

enum {
    MAX_ADDRESSES = 64,
};

static struct sym_error error;

static bool check(bool has_succeeded)
{
    if (!has_succeeded)
        fprintf(stderr, "client: %s\n", errno == ENOMEM ? "out of memory" : "errno is not ENOMEM");
    return has_succeeded;
}

static bool print(sym_results *results)
{
    if (!check(results))
        return false;
    const struct sym_answer *answer;
    for (size_t i = 0; (answer = sym_results_answer(results, i)); i++) {
        printf("%s %" PRIu32 " %" PRIu64 "/%" PRIu64, sym_status_name(answer->status), answer->flags,
               answer->function_offset, answer->function_size);
        const struct sym_frame *frame;
        for (size_t depth = 0; (frame = sym_results_frame(results, i, depth)); depth++)
            printf(" %s %s:%" PRIu32, frame->function ? frame->function : "?",
                   frame->file ? frame->file : "?", frame->line);
        putchar('\n');
    }
    sym_results_free(results);
    return true;
}

/* A look-up that failed must leave nothing behind that makes the next one poorer. */
static bool ask_module(sym_module *module, const uint64_t *addresses, size_t count)
{
    sym_results *results = sym_module_lookup(module, addresses, count, SYM_DEMANGLE, &error);
    if (!results && errno == ENOMEM)
        results = sym_module_lookup(module, addresses, count, SYM_DEMANGLE, &error);
    return print(results);
}

/* A binary is mapped at 0, so that its offsets are the process's addresses. */
static bool ask_process(sym_module *module, bool is_jit, const uint64_t *addresses, size_t count)
{
    sym_process *process = sym_process_new(&error);
    bool has_succeeded =
        check(process) &&
        check(sym_process_add_mapping(process, is_jit ? NULL : module, 0, 1 << 20, 0, 0, &error) == 0) &&
        check(!is_jit || sym_process_add_jit(process, module, 0, &error) == 0) &&
        print(sym_process_lookup(process, addresses, NULL, count, SYM_DEMANGLE, &error));
    sym_process_free(process);
    return has_succeeded;
}

int main(int count, char **arguments)
{
    uint64_t addresses[MAX_ADDRESSES] = {0};
    size_t address_count = 0;
    for (int i = 3; i < count && address_count < MAX_ADDRESSES; i++)
        addresses[address_count++] = strtoull(arguments[i], NULL, 16);
    const char *path = arguments[2];
    const struct sym_options options = {
        .size = sizeof options,
        .jobs = (uint32_t)strtoul(arguments[1], NULL, 10),
        .architecture = strstr(path, ".dylib") ? "arm64" : NULL,
        .symbol_folders = (const char *const[]){"symbols", NULL},
    };
    sym_module *module = sym_module_open(path, &options, &error);
    bool has_succeeded =
        check(module) && ask_module(module, addresses, address_count) &&
        ask_process(module, strstr(path, ".dump") || strstr(path, ".map"), addresses, address_count);
    const char *warning;
    for (size_t i = 0; has_succeeded && (warning = sym_module_warning(module, i, NULL)); i++)
        has_succeeded = check(strcmp(warning, "out of memory") != 0) && puts(warning) >= 0;
    sym_module_close(module);
    return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
