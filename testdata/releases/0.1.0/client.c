/* Calls every function of sym.h on a release's fixtures, and prints every field. The argument is an address
 * of a call in the inlined function. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sym.h>

static void print_results(sym_results *results)
{
    if (!results)
        exit(1);
    const struct sym_answer *answer;
    for (size_t i = 0; (answer = sym_results_answer(results, i)); i++) {
        printf("%" PRIu32 " %s flags=%" PRIu32 " frames=%zu module=%s offset=%" PRIu64 " size=%" PRIu64 "\n",
               answer->status, sym_status_name(answer->status), answer->flags, answer->frame_count,
               answer->module ? sym_module_id(answer->module) : "none", answer->function_offset,
               answer->function_size);
        const struct sym_frame *frame;
        for (size_t depth = 0; (frame = sym_results_frame(results, i, depth)); depth++)
            printf("  %s %s:%" PRIu32 ":%" PRIu32 " %" PRIu32 "\n", frame->function ? frame->function : "?",
                   frame->file ? frame->file : "?", frame->line, frame->column, frame->discriminator);
    }
    sym_results_free(results);
}

int main(int count, char **arguments)
{
    const uint64_t base = 0x400000;
    const uint64_t call = count == 2 ? strtoull(arguments[1], NULL, 16) : 0;
    const char *const folders[] = {".", NULL};
    const struct sym_options all = {sizeof all, 0, 2, NULL, ".", folders};
    const struct sym_options no_dwarf = {sizeof no_dwarf, SYM_NO_DWARF, 0, NULL, NULL, NULL};
    struct sym_error error = {""};
    if (sym_module_open("absent", NULL, &error) || !error.message[0])
        return 1;
    sym_module *app = sym_module_open("app", &all, &error);
    sym_module *symbols = sym_module_open("app", &no_dwarf, &error);
    sym_module *dump = sym_module_open("jit-7.dump", NULL, &error);
    sym_module *map = sym_module_open("damaged.map", NULL, &error);
    sym_process *process = sym_process_new(&error);
    if (!app || !symbols || !dump || !map || !process ||
        sym_process_add_mapping(process, app, base, 0x3000, 0, 10, &error) ||
        sym_process_add_jit(process, dump, 5, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    print_results(sym_module_lookup(app, (const uint64_t[]){call, 1}, 2, SYM_DEMANGLE, &error));
    print_results(sym_module_lookup(symbols, (const uint64_t[]){call - base}, 1, SYM_RELATIVE, &error));
    print_results(sym_module_lookup(map, (const uint64_t[]){0x10000014}, 1, 0, &error));
    const uint64_t addresses[] = {call, call, 0x10000004, 0x10000004};
    const uint64_t times[] = {10, 9, 10, INT64_MAX};
    print_results(sym_process_lookup(process, addresses, times, 4, 0, &error));
    const char *code = NULL;
    for (size_t i = 0; sym_module_warning(map, i, &code); i++)
        puts(code);
    sym_process_free(process);
    sym_module_close(map);
    sym_module_close(dump);
    sym_module_close(symbols);
    sym_module_close(app);
    return 0;
}
