/* jdsym: resolves addresses in bulk, in place of addr2line. */
#include <unistd.h>

#include "cmd/sym/symbolizer.h"
#include "libsym/native/breakpad.h"
#include "libsym/native/finder.h"
#include "libsym/native/indexer.h"

struct query {
    text_list files;
    const char *architecture;
    const char *request;
    const char *section;
    bool copies_logs;
    bool writes_index;
    bool is_relative;
    bool demangles;
    struct answer_style style;
};

/* A name shows how it was mangled, so all of addr2line's styles but one mean the same. */
static const char *set_demangling(void *field, const char *value)
{
    static const char *const styles[] = {"none", "auto", "gnu-v3", "rust", "java", "gnat", "dlang"};
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        *(bool *)field = i > 0;
        if (strcmp(value ? value : "auto", styles[i]) == 0)
            return NULL;
    }
    return "none, auto, gnu-v3, rust, java, gnat or dlang";
}

#define QUERY(member) offsetof(struct query, member)

static const struct option_spec input_options[] = {
    {"exe", 'e', "FILE", "ELF, Mach-O, GSYM, a Breakpad file, a jitdump or a perf map", option_add_text,
     QUERY(files)},
    {"arch", 0, "NAME", "which image of a fat Mach-O file, such as arm64", option_set_text,
     QUERY(architecture)},
    {"relative", 0, NULL, "addresses count from the image base", option_set_flag, QUERY(is_relative)},
    {"section", 0, "NAME", "addresses count from the start of this ELF section", option_set_text,
     QUERY(section)},
    {"backtrace", 0, NULL, "copy logs, and name the frames in them", option_set_flag, QUERY(copies_logs)},
    {"index", 0, NULL, "write the file's symbols as an index, in LLVM's GSYM format", option_set_flag,
     QUERY(writes_index)},
    {"request", 0, "FILE", "answer a Mozilla symbolication API v5 request", option_set_text, QUERY(request)},
    {0},
};

static const struct option_spec layout_options[] = {
    {"addresses", 'a', NULL, "show each address", option_set_flag, QUERY(style.with_addresses)},
    {"functions", 'f', NULL, "show function names", option_set_flag, QUERY(style.with_functions)},
    {"inlines", 'i', NULL, "show the callers of inlined functions too", option_set_flag,
     QUERY(style.with_inlines)},
    {"demangle", 'C', "[=STYLE]", "demangle C++ and Rust names, unless STYLE is none", set_demangling,
     QUERY(demangles)},
    {"pretty-print", 'p', NULL, "one line a frame", option_set_flag, QUERY(style.is_pretty)},
    {"basenames", 's', NULL, "leave out the folders of source files", option_set_flag,
     QUERY(style.with_base_names)},
    {"json", 0, NULL, "one object a line, with a reason for each miss", option_set_flag,
     QUERY(style.is_json)},
    {0},
};

static const struct option_spec ignored_options[] = {
    {"target", 'b', "NAME", "a file's content tells its format", option_ignore, 0},
    {"recurse-limit", 'R', NULL, "demangling always has limits", option_ignore, 0},
    {"no-recurse-limit", 'r', NULL, "likewise", option_ignore, 0},
    {"recursion-limit", 0, NULL, "likewise", option_ignore, 0},
    {"no-recursion-limit", 0, NULL, "likewise", option_ignore, 0},
    {0},
};

static int check_usage(const struct run *run, struct error *err)
{
    const struct query *query = run->tool->context;
    const text_list *operands = &run->settings.paths;
    if (query->request && (operands->count || query->style.is_json))
        return error_usage(err, "--request takes neither addresses nor --json");
    if (query->copies_logs && (query->request || query->style.is_json || query->is_relative))
        return error_usage(err, "--backtrace takes none of --request, --json and --relative");
    if (query->section && (query->request || query->copies_logs || query->is_relative))
        return error_usage(err, "--section takes none of --request, --backtrace and --relative");
    if (query->writes_index && (query->request || query->copies_logs || operands->count))
        return error_usage(err, "--index takes none of --request, --backtrace and addresses");
    if (query->writes_index && output_path_descriptor(run->settings.output) >= 0 &&
        isatty(output_path_descriptor(run->settings.output)))
        return error_usage(err, "name the index with -o FILE");
    if (!query->request && !query->copies_logs && query->files.count != 1)
        return error_usage(err, "name one file with -e FILE");
    return 0;
}

static int choose_origin(const struct query *query, struct address_query *addresses, struct error *err)
{
    const struct binary *binary = &addresses->module->binary;
    GElf_Shdr section;
    if (query->is_relative && module_is_jit(addresses->module))
        return error_set(err, "%s: JIT code has no image base for addresses to be relative to",
                         query->files.items[0]);
    addresses->origin = query->is_relative ? binary->base_address : 0;
    if (!query->section)
        return 0;
    if (!binary->elf.handle || !elf_find_section(&binary->elf, query->section, &section) ||
        !(section.sh_flags & SHF_ALLOC) || section.sh_size == 0)
        return error_set(err, "%s: has no loaded ELF section named %s", query->files.items[0],
                         query->section);
    addresses->origin = section.sh_addr;
    addresses->section_size = section.sh_size;
    return 0;
}

static int write_index(struct run *run, sym_module *module, struct error *err)
{
    struct binary *binary = &module->binary;
    if (module_is_jit(module))
        return error_set(err, "%s: JIT code changes over time, which an index cannot hold", module->path);
    binary->wants_scopes = true;
    binary->cached = NULL; /* all of the DWARF has to be read anyway */
    struct index_request request = {.jobs = module->jobs, .skips_frames = module->skips_dwarf};
    if (indexer_write_all(binary, &request, &run->output.sink, err))
        return error_in_file(err, module->path);
    if (binary->sources_problem)
        report_warn(&run->report, WARNING_DWARF_INCOMPLETE, "%s: %s", module->path, binary->sources_problem);
    breakpad_warn(binary, module->path, &run->report);
    if (binary->build_id.size == 0)
        report_note(&run->report, "%s has no build id, so a symbol folder cannot offer its index",
                    module->path);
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
    struct address_query addresses = {module, query->demangles ? SYM_DEMANGLE : 0, .style = &query->style};
    bool failed = query->writes_index
                      ? write_index(run, module, err)
                      : choose_origin(query, &addresses, err) || addresses_answer(run, &addresses, err);
    sym_module_close(module);
    return failed ? -1 : 0;
}

static int answer_request(struct run *run, const struct catalog *catalog, struct error *err)
{
    const struct query *query = run->tool->context;
    const char *name = strcmp(query->request, "-") == 0 ? "standard input" : query->request;
    struct mapped_file file = {0};
    if (catalog_check(catalog, err))
        return -1;
    if (spool_map(query->request, &file, err))
        return error_in_file(err, name);
    report_add_found_file(&run->report, &file.status);
    int status = request_answer(name, file.bytes, catalog, &query->style, &run->output.sink, err);
    file_unmap(&file);
    return status;
}

static int resolve(struct run *run, struct error *err)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0)
        report_add_found_file(&run->report, &input);
    struct finder finder = {.options = &run->settings.options.native, .report = &run->report};
    const struct query *query = run->tool->context;
    struct catalog catalog = {&finder, &query->files, .jobs = run->settings.options.jobs};
    int status;
    if (query->request)
        status = answer_request(run, &catalog, err);
    else if (query->copies_logs)
        status = log_name_frames(run, &catalog, query->architecture, &query->style, err);
    else
        status = resolve_in_file(run, &finder, err);
    finder_free(&finder);
    return status;
}

int main(int count, char **arguments)
{
    (void)count;
    if (symbolizer_is_name(arguments[0]))
        return (int)symbolizer_main(arguments);
    struct run run = {0};
    struct query query = {0};
    const struct option_group groups[] = {
        {"Input", input_options, &query},
        {"Output", settings_output, &run.settings},
        {NULL, layout_options, &query},
        {"Symbols", settings_symbols, &run.settings},
        {"Checks", settings_profile_checks, &run.settings},
        {NULL, settings_checks, &run.settings},
        {"Ignored", ignored_options, &query},
        {"General", settings_general, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = "jdsym",
        .operands = "-e FILE [ADDRESS...]",
        .examples = "  jdsym -e app -f -i 0x1140         # the function and line of an address\n"
                    "  jdsym --backtrace crash.log       # name the frames in a log\n"
                    "  jdsym --index -e app -o app.gsym  # make an index of its symbols\n",
        .description =
            "Gives the function, file and line of each hex address, in addr2line's layout. With no\n"
            "addresses it reads them from stdin, one a line, and answers as they come. An address may\n"
            "also be FUNCTION+OFFSET.\n"
            "\n"
            "With --backtrace it copies the logs that are named, or stdin, and names the frames of the\n"
            "sanitizers and of glibc's backtrace_symbols. Started as llvm-symbolizer, it speaks that\n"
            "tool's protocol.\n"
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
