/* Answers llvm-symbolizer's commands. The asker waits for each answer, so every line gets one. */
#include "cmd/sym/symbolizer.h"

#include <unistd.h>

#include "cmd/sym/lines.h"
#include "cmd/sym/shelf.h"
#include "formats/base/architecture_suffix.h"
#include "libsym/native/demangle.h"
#include "libsym/native/finder.h"

struct dialogue {
    struct run *run;
    const struct symbolizer_options *options;
    struct shelf shelf;
    struct arena arena; /* for one answer */
    bool has_refused_locals;
};

static void find_variable(struct dialogue *dialogue, struct shelved_module *entry, uint64_t address,
                          struct symbolizer_answer *answer)
{
    const struct symbol *symbol = name_index_variable(&entry->names, address);
    dialogue->arena.out_of_memory |= entry->names.out_of_memory;
    if (!symbol)
        return;
    if (dialogue->options->demangles)
        answer->variable = demangle_name(&dialogue->arena, symbol->name, DEMANGLE_FULL);
    if (!answer->variable)
        answer->variable = arena_copy(&dialogue->arena, symbol->name);
    answer->start = symbol->address;
    answer->size = symbol->size;
}

/* The caller frees `*code`. */
static int find_answer(struct dialogue *dialogue, struct shelved_module *entry,
                       struct symbolizer_answer *answer, sym_results **code, struct error *err)
{
    const struct symbolizer_options *options = dialogue->options;
    uint64_t address = answer->command.address - options->adjustment;
    if (answer->command.question == SYMBOLIZER_DATA) {
        find_variable(dialogue, entry, address, answer);
    } else if (answer->command.question == SYMBOLIZER_CODE) {
        answer->code = *code =
            answers_look_up(entry->module, &address, 1, options->demangles ? SYM_DEMANGLE : 0, err);
        if (!*code)
            return -1;
        answer->start = address - sym_results_answer(*code, 0)->function_offset;
        answer->size = sym_results_answer(*code, 0)->function_size;
    } else if (!dialogue->has_refused_locals) {
        dialogue->has_refused_locals = true;
        console_say(&dialogue->run->console, TONE_PLAIN, "local variables are not read, so FRAME lists none");
    }
    return 0;
}

/* A colon and an architecture may follow the path. */
static struct module_clue clue_of(const struct dialogue *dialogue, const struct symbolizer_command *command)
{
    const struct symbolizer_options *options = dialogue->options;
    struct module_clue clue = {.path = options->file ? bytes_of_string(options->file) : command->module,
                               .build_id = options->build_id.size ? options->build_id : command->build_id};
    if (clue.build_id.size)
        clue.path.size = 0;
    clue.architecture = architecture_split(&clue.path);
    return clue;
}

static int answer_command(struct dialogue *dialogue, struct printer *printer, struct bytes line,
                          struct error *err)
{
    const struct symbolizer_options *options = dialogue->options;
    struct symbolizer_answer answer = {0};
    bool is_sound = symbolizer_read_command(line, !options->file && !options->build_id.size, &answer.command);
    answer.module_name = options->file ? options->file
                         : options->build_id.size
                             ? text_hex(&dialogue->arena, build_id_bytes(&options->build_id))
                             : arena_copy(&dialogue->arena, answer.command.module);
    const char *text = arena_copy(&dialogue->arena, line);
    if (!text || !answer.module_name)
        return error_memory(err);
    if (!is_sound) {
        symbolizer_print_bad_command(printer, options, answer.module_name, text);
        return 0;
    }
    struct module_clue clue = clue_of(dialogue, &answer.command);
    struct shelved_module *entry = shelf_find(&dialogue->shelf, &clue);
    sym_results *code = NULL;
    if (!entry)
        return error_memory(err);
    if (!entry->module) {
        answer.problem = entry->problem_text;
        shelf_warn(&dialogue->shelf, entry, entry->problem, "%s", entry->problem_text);
    } else if (find_answer(dialogue, entry, &answer, &code, err)) {
        return -1;
    }
    symbolizer_print(printer, options, &answer);
    sym_results_free(code);
    return 0;
}

static int answer_line(struct dialogue *dialogue, struct bytes line, struct error *err)
{
    struct printer printer = {.out = &dialogue->run->output.sink, .style = &dialogue->options->style};
    int status = answer_command(dialogue, &printer, line, err);
    if (dialogue->arena.out_of_memory)
        status = error_memory(err);
    printer_free(&printer);
    arena_free(&dialogue->arena);
    shelf_trim(&dialogue->shelf);
    return status;
}

static void print_in_json(struct dialogue *dialogue, const char *text)
{
    if (dialogue->options->layout == LAYOUT_JSON)
        sink_text(&dialogue->run->output.sink, text);
}

static int answer_input(struct dialogue *dialogue, struct error *err)
{
    struct line_reader reader = {.descriptor = STDIN_FILENO, .name = "standard input"};
    while (!reader.has_ended) {
        if (lines_read(&reader, err))
            return -1;
        for (struct input_line line; lines_next(&reader, &line);) {
            if (!line.is_first_piece)
                continue;
            if (answer_line(dialogue, line.is_whole ? line.text : bytes_of("", 0), err))
                return -1;
            print_in_json(dialogue, "\n");
        }
        if (run_flush(dialogue->run, err))
            return -1;
    }
    return 0;
}

static int answer_operands(struct dialogue *dialogue, const text_list *operands, struct error *err)
{
    for (uint32_t i = 0; i < operands->count; i++) {
        print_in_json(dialogue, i ? "," : "[");
        if (answer_line(dialogue, bytes_of_string(operands->items[i]), err))
            return -1;
    }
    print_in_json(dialogue, "]\n");
    return 0;
}

int symbolizer_answer_all(struct run *run, const struct symbolizer_options *options, struct error *err)
{
    struct finder finder = {.options = &run->settings.options.native, .report = &run->report};
    struct catalog catalog = {&finder, &(text_list){0}, .jobs = run->settings.options.jobs};
    struct dialogue dialogue = {run, options,
                                .shelf = {.catalog = &catalog, .architecture = options->architecture}};
    const text_list *operands = &run->settings.paths;
    run_warn_at_once(run);
    int status = operands->count ? answer_operands(&dialogue, operands, err) : answer_input(&dialogue, err);
    shelf_clear(&dialogue.shelf);
    finder_free(&finder);
    return status;
}
