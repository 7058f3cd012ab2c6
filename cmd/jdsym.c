/* jdsym: resolves addresses in bulk, in place of addr2line. */
#include <unistd.h>

#include "cmd/sym/answers.h"
#include "libsym/native/finder.h"

struct query {
    text_list files;
    const char *architecture;
    const char *request;
    bool is_relative;
    bool demangles;
    struct answer_style style;
};

#define QUERY(member) offsetof(struct query, member)
#define NATIVE(member) offsetof(struct settings, options.native.member)

static const struct option_spec input_options[] = {
    {"exe", 'e', "FILE", "ELF, Mach-O, a jitdump or a perf map", option_add_text, QUERY(files)},
    {"arch", 0, "NAME", "which image of a fat Mach-O file, such as arm64", option_set_text,
     QUERY(architecture)},
    {"relative", 0, NULL, "addresses count from the image base", option_set_flag, QUERY(is_relative)},
    {"request", 0, "FILE", "answer a Mozilla symbolication API v5 request", option_set_text, QUERY(request)},
    {0},
};

static const struct option_spec layout_options[] = {
    {"addresses", 'a', NULL, "show each address", option_set_flag, QUERY(style.with_addresses)},
    {"functions", 'f', NULL, "show function names", option_set_flag, QUERY(style.with_functions)},
    {"inlines", 'i', NULL, "show the callers of inlined functions too", option_set_flag,
     QUERY(style.with_inlines)},
    {"demangle", 'C', NULL, "demangle C++ and Rust names", option_set_flag, QUERY(demangles)},
    {"pretty-print", 'p', NULL, "one line a frame", option_set_flag, QUERY(style.is_pretty)},
    {"basenames", 's', NULL, "leave out the folders of source files", option_set_flag,
     QUERY(style.with_base_names)},
    {"json", 0, NULL, "one object a line, with a reason for each miss", option_set_flag,
     QUERY(style.is_json)},
    {0},
};

/* The shared symbol options, less the kernel's. */
static const struct option_spec search_options[] = {
    {"symbol-dir", 0, "DIR", "look there too for binaries and debug files", option_add_text,
     NATIVE(symbol_folders)},
    {"sysroot", 0, "DIR", "look for the system's debug files below this folder", option_set_text,
     NATIVE(sysroot)},
    {"debuginfod", 0, NULL, "ask the servers in DEBUGINFOD_URLS", option_set_flag, NATIVE(uses_debuginfod)},
    {"no-inline", 0, NULL, "symbol tables only: no inline frames or lines", option_set_flag,
     NATIVE(skips_dwarf)},
    {0},
};

static int check_usage(const struct run *run, struct error *err)
{
    const struct query *query = run->tool->context;
    const text_list *operands = &run->settings.paths;
    if (query->request && (operands->count || query->style.is_json))
        return error_usage(err, "--request takes neither addresses nor --json");
    if (!query->request && query->files.count != 1)
        return error_usage(err, "name one file with -e FILE");
    for (uint32_t i = 0; i < operands->count; i++) {
        uint64_t address;
        if (!address_parse(bytes_of_string(operands->items[i]), &address))
            return error_usage(err, "'%s' is not a hex address", operands->items[i]);
    }
    return 0;
}

static int resolve_in_file(struct run *run, struct finder *finder, struct error *err)
{
    struct query *query = run->tool->context;
    struct image_choice choice = {.architecture = query->architecture};
    sym_module *module = module_open(finder, query->files.items[0], choice, run->settings.options.jobs, err);
    if (!module)
        return -1;
    query->style.address_digits = module->binary.elf.handle && !module->binary.elf.is_64_bit ? 8 : 16;
    uint32_t flags = (query->demangles ? SYM_DEMANGLE : 0) | (query->is_relative ? SYM_RELATIVE : 0);
    int status = addresses_answer(run, module, flags, &query->style, err);
    sym_module_close(module);
    return status;
}

static int resolve(struct run *run, struct error *err)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0)
        report_add_found_file(&run->report, &input);
    struct finder finder = {.options = &run->settings.options.native, .report = &run->report};
    const struct query *query = run->tool->context;
    struct catalog catalog = {&finder, &query->files, run->settings.options.jobs};
    int status = query->request
                     ? request_answer(query->request, &catalog, &query->style, &run->output.sink, err)
                     : resolve_in_file(run, &finder, err);
    finder_free(&finder);
    return status;
}

int main(int count, char **arguments)
{
    (void)count;
    struct run run = {0};
    struct query query = {0};
    const struct option_group groups[] = {
        {"Input", input_options, &query},
        {"Output", settings_output, &run.settings},
        {NULL, layout_options, &query},
        {"Symbols", search_options, &run.settings},
        {"Checks", settings_profile_checks, &run.settings},
        {NULL, settings_checks, &run.settings},
        {"General", settings_general, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = "jdsym",
        .operands = "-e FILE [ADDRESS...]",
        .description =
            "Gives the function, file and line of each hex address, in addr2line's layout. With no\n"
            "addresses it reads them from stdin, one a line, and answers as they come.\n"
            "\n"
            "With --request it answers a batch across modules, which come from -e and --symbol-dir.\n",
        .default_output = "-",
        .opens_own_inputs = true,
        .check_inputs = check_usage,
        .work = resolve,
        .context = &query,
    };
    enum exit_status status = run_tool(&run, &tool, groups, arguments);
    vector_free(&query.files);
    return (int)status;
}
