/* llvm-symbolizer's command line. */
#include <unistd.h>

#include "cmd/sym/symbolizer.h"

#define PROGRAM_NAME "llvm-symbolizer"

static const char *set_switch(void *field, const char *value)
{
    bool is_off = value && strcmp(value, "false") == 0;
    *(bool *)field = !is_off;
    return !value || is_off || strcmp(value, "true") == 0 ? NULL : "true or false";
}

static const char *set_functions(void *field, const char *value)
{
    bool is_off = value && strcmp(value, "none") == 0;
    *(bool *)field = !is_off;
    return !value || is_off || strcmp(value, "linkage") == 0 ? NULL : "linkage or none";
}

static const char *set_layout(void *field, const char *value)
{
    static const char *const names[] = {[LAYOUT_LLVM] = "LLVM", [LAYOUT_GNU] = "GNU", [LAYOUT_JSON] = "JSON"};
    for (enum symbolizer_layout layout = 0; layout < COUNT_OF(names); layout++) {
        *(enum symbolizer_layout *)field = layout;
        if (strcmp(value, names[layout]) == 0)
            return NULL;
    }
    return "LLVM, GNU or JSON";
}

static const char *set_number(void *field, const char *value)
{
    return symbolizer_read_number(bytes_of_string(value), field) ? NULL : "a number";
}

static const char *set_build_id(void *field, const char *value)
{
    struct cursor in = cursor_over(bytes_of_string(value), false);
    return build_id_read(&in, field) && cursor_left(&in) == 0 ? NULL : "pairs of hex digits";
}

/* A sanitizer would lose its whole report if a folder that is not there were an error. */
static const char *add_folder(void *field, const char *value)
{
    return access(value, R_OK | X_OK) ? NULL : option_add_text(field, value);
}

#define OWN(member) offsetof(struct symbolizer_options, member)
#define SHARED(member) offsetof(struct settings, member)

static const struct option_spec input_options[] = {
    {"obj", 'e', "FILE", "the module of every command", option_set_text, OWN(file)},
    {"exe", 0, "FILE", "the same", option_set_text, OWN(file)},
    {"build-id", 0, "HEX", "the same, by its build id", set_build_id, OWN(build_id)},
    {"default-arch", 0, "NAME", "which image of a fat Mach-O file", option_set_text, OWN(architecture)},
    {"adjust-vma", 0, "OFFSET", "take this from each address", set_number, OWN(adjustment)},
    {0},
};

static const struct option_spec layout_options[] = {
    {"output-style", 0, "LLVM|GNU|JSON", "the layout (default: LLVM)", set_layout, OWN(layout)},
    {"addresses", 'a', NULL, "show each address", option_set_flag, OWN(style.with_addresses)},
    {"print-address", 0, NULL, "the same", option_set_flag, OWN(style.with_addresses)},
    {"functions", 'f', "[=linkage|none]", "show function names (default)", set_functions,
     OWN(style.with_functions)},
    {"inlines", 'i', NULL, "show inlined functions (default)", option_set_flag, OWN(style.with_inlines)},
    {"inlining", 0, "[=true|false]", "the same", set_switch, OWN(style.with_inlines)},
    {"no-inlines", 0, NULL, "one frame an address", option_clear_flag, OWN(style.with_inlines)},
    {"demangle", 'C', "[=true|false]", "demangle C++ and Rust names (default)", set_switch, OWN(demangles)},
    {"no-demangle", 0, NULL, "show names as the file spells them", option_clear_flag, OWN(demangles)},
    {"pretty-print", 'p', NULL, "one line a frame", option_set_flag, OWN(style.is_pretty)},
    {"basenames", 's', NULL, "leave out the folders of source files", option_set_flag,
     OWN(style.with_base_names)},
    {"verbose", 0, NULL, "one line a fact", option_set_flag, OWN(is_verbose)},
    {0},
};

static const struct option_spec shared_options[] = {
    {"debug-file-directory", 0, "DIR", "look there too for binaries and debug files", add_folder,
     SHARED(options.native.symbol_folders)},
    {"fallback-debug-path", 0, "DIR", "the same", add_folder, SHARED(options.native.symbol_folders)},
    {"dsym-hint", 0, "DIR", "the same", add_folder, SHARED(options.native.symbol_folders)},
    {"debuginfod", 0, NULL, "ask the servers in DEBUGINFOD_URLS", option_set_flag,
     SHARED(options.native.uses_debuginfod)},
    {"no-debuginfod", 0, NULL, "do not (default)", option_clear_flag, SHARED(options.native.uses_debuginfod)},
    {"relative-address", 0, NULL, "changes nothing for ELF and Mach-O, as in LLVM", option_ignore, 0},
    {"use-symbol-table", 0, "[=true]", "accepted, and ignored", option_ignore, 0},
    {"untag-addresses", 0, NULL, "accepted, and ignored", option_ignore, 0},
    {"no-untag-addresses", 0, NULL, "accepted, and ignored", option_ignore, 0},
    {"cache-size", 0, "BYTES", "accepted, and ignored", option_ignore, 0},
    {"help", 'h', NULL, "show this help", option_set_flag, SHARED(wants_help)},
    {"version", 'v', NULL, "show the version", option_set_flag, SHARED(wants_version)},
    {0},
};

/* LLVM also takes a long option after one dash, and a letter's value after `=`. */
static char *respell(struct arena *arena, const struct option_group *groups, char *word)
{
    if (word[0] != '-' || word[1] == '-' || word[1] == '\0')
        return word;
    size_t length = strcspn(word + 1, "=");
    const char *value = word + 1 + length;
    for (const struct option_group *group = groups; group->specs; group++) {
        for (const struct option_spec *spec = group->specs; spec->name; spec++) {
            if (length == 1 ? word[1] == spec->letter
                            : bytes_equal(bytes_of(word + 1, length), bytes_of_string(spec->name)))
                return arena_format(arena, "--%s%s", spec->name, value);
        }
    }
    return word;
}

/* The words of LLVM_SYMBOLIZER_OPTS come first. NULL when memory runs out. */
static char **gather_words(struct arena *arena, const struct option_group *groups, char **arguments)
{
    const char *setting = getenv("LLVM_SYMBOLIZER_OPTS");
    char *rest = arena_copy(arena, bytes_of_string(setting ? setting : ""));
    size_t count = 0;
    while (arguments[count])
        count++;
    char **words = rest ? (char **)arena_allocate(arena, (count + strlen(rest) + 1) * sizeof *words) : NULL;
    if (!words)
        return NULL;
    char **next = words;
    *next++ = arguments[0];
    for (char *word; (word = strsep(&rest, " \t\r\n"));) {
        if (*word)
            *next++ = respell(arena, groups, word);
    }
    for (size_t i = 1; i < count; i++)
        *next++ = respell(arena, groups, arguments[i]);
    return arena->out_of_memory ? NULL : words;
}

static int check_usage(const struct run *run, struct error *err)
{
    const struct symbolizer_options *options = run->tool->context;
    return options->file && options->build_id.size ? error_usage(err, "give either --obj or --build-id") : 0;
}

static int work(struct run *run, struct error *err)
{
    return symbolizer_answer_all(run, run->tool->context, err);
}

bool symbolizer_is_name(const char *program)
{
    return program && strstr(text_base_name(program), PROGRAM_NAME);
}

enum exit_status symbolizer_main(char **arguments)
{
    struct run run = {0};
    struct symbolizer_options options = {.demangles = true,
                                         .style = {.with_functions = true, .with_inlines = true}};
    const struct option_group groups[] = {
        {"Input", input_options, &options},
        {"Output", layout_options, &options},
        {"General", shared_options, &run.settings},
        {0},
    };
    const struct tool tool = {
        .name = PROGRAM_NAME,
        .operands = "[COMMAND...]",
        .description =
            "This is jdsym, which speaks LLVM's protocol under this name. A command is\n"
            "[CODE|DATA|FRAME] [MODULE] ADDRESS. With none it reads them from stdin, one a line.\n",
        .default_output = "-",
        .opens_own_inputs = true,
        .check_usage = check_usage,
        .work = work,
        .context = &options,
    };
    struct arena arena = {0};
    char **words = gather_words(&arena, groups, arguments);
    if (!words)
        fputs(PROGRAM_NAME ": error: out of memory\n", stderr);
    enum exit_status status = words ? run_tool(&run, &tool, groups, words) : EXIT_FAILED;
    arena_free(&arena);
    return status;
}
