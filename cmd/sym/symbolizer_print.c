/* llvm-symbolizer's layouts, as of LLVM 14. Later versions only add to them. */
#include <inttypes.h>

#include "cmd/sym/symbolizer.h"

static size_t shown_frame_count(const struct symbolizer_options *options,
                                const struct symbolizer_answer *answer)
{
    size_t count = answer->code ? sym_results_answer(answer->code, 0)->frame_count : 0;
    return count && options->style.with_inlines ? count : 1;
}

/* Without inlines, LLVM's own layouts put the outermost function's name beside the innermost line. */
static struct sym_frame shown_frame(const struct symbolizer_options *options,
                                    const struct symbolizer_answer *answer, size_t depth, bool *has_start)
{
    size_t count = answer->code ? sym_results_answer(answer->code, 0)->frame_count : 0;
    size_t named = options->style.with_inlines || options->layout == LAYOUT_GNU ? depth : count - 1;
    *has_start = answer->size && named + 1 == count;
    if (count == 0)
        return (struct sym_frame){0};
    struct sym_frame frame = *sym_results_frame(answer->code, 0, depth);
    frame.function =
        options->style.with_functions ? sym_results_frame(answer->code, 0, named)->function : NULL;
    return frame;
}

static void print_verbose_source(struct printer *printer, const struct sym_frame *frame,
                                 const uint64_t *start)
{
    struct sink *out = printer->out;
    sink_text(out, "  Filename: ");
    print_file(printer, frame->file);
    if (frame->function_line) {
        sink_text(out, "\n  Function start filename: ");
        print_file(printer, frame->function_file);
        sink_format(out, "\n  Function start line: %u", frame->function_line);
    }
    if (start)
        sink_format(out, "\n  Function start address: 0x%" PRIx64, *start);
    sink_format(out, "\n  Line: %u\n  Column: %u\n", frame->line, frame->column);
    if (frame->discriminator)
        sink_format(out, "  Discriminator: %u\n", frame->discriminator);
}

static void print_code(struct printer *printer, const struct symbolizer_options *options,
                       const struct symbolizer_answer *answer)
{
    struct sink *out = printer->out;
    for (size_t depth = 0; depth < shown_frame_count(options, answer); depth++) {
        bool has_start;
        struct sym_frame frame = shown_frame(options, answer, depth, &has_start);
        if (options->style.with_functions) {
            sink_text(out, depth && options->style.is_pretty ? " (inlined by) " : "");
            print_name(printer, frame.function);
            sink_text(out, options->style.is_pretty ? " at " : "\n");
        }
        if (options->is_verbose) {
            print_verbose_source(printer, &frame,
                                 has_start && options->layout == LAYOUT_LLVM ? &answer->start : NULL);
        } else if (options->layout == LAYOUT_GNU) {
            print_file_and_line(printer, &frame);
        } else {
            print_file(printer, frame.file);
            sink_format(out, ":%u:%u\n", frame.line, frame.column);
        }
    }
}

static void print_plain(struct printer *printer, const struct symbolizer_options *options,
                        const struct symbolizer_answer *answer)
{
    struct sink *out = printer->out;
    if (options->style.with_addresses)
        sink_format(out, "0x%" PRIx64 "%s", answer->command.address, options->style.is_pretty ? ": " : "\n");
    if (answer->command.question == SYMBOLIZER_CODE) {
        print_code(printer, options, answer);
    } else if (answer->command.question == SYMBOLIZER_DATA) {
        print_name(printer, answer->variable);
        sink_format(out, "\n%" PRIu64 " %" PRIu64 "\n", answer->start, answer->size);
    } else {
        sink_text(out, "??\n");
    }
    sink_text(out, options->layout == LAYOUT_LLVM ? "\n" : "");
}

/* Text that is not known is empty. */
static void print_member(struct printer *printer, bool *has_members, const char *key, const char *text)
{
    print_json_text(printer, has_members, key, text ? text : "");
}

static void print_json_code(struct printer *printer, const struct symbolizer_options *options,
                            const struct symbolizer_answer *answer)
{
    struct sink *out = printer->out;
    sink_text(out, ",\"Symbol\":[");
    for (size_t depth = 0; depth < shown_frame_count(options, answer); depth++) {
        bool has_start;
        bool has_members = true;
        struct sym_frame frame = shown_frame(options, answer, depth, &has_start);
        sink_format(out, "%s{\"Column\":%u,\"Discriminator\":%u", depth ? "," : "", frame.column,
                    frame.discriminator);
        print_member(printer, &has_members, "FileName", printer_shown_file(printer, frame.file));
        print_member(printer, &has_members, "FunctionName", frame.function);
        sink_format(out, ",\"Line\":%u", frame.line);
        if (has_start)
            print_json_hex(printer, &has_members, "StartAddress", answer->start);
        else
            print_member(printer, &has_members, "StartAddress", NULL);
        print_member(printer, &has_members, "StartFileName",
                     printer_shown_file(printer, frame.function_file));
        sink_format(out, ",\"StartLine\":%u}", frame.function_line);
    }
    sink_character(out, ']');
}

static void print_json_variable(struct printer *printer, const struct symbolizer_answer *answer)
{
    bool has_members = false;
    sink_text(printer->out, ",\"Data\":{");
    print_member(printer, &has_members, "Name", answer->variable);
    print_json_hex(printer, &has_members, "Size", answer->size);
    print_json_hex(printer, &has_members, "Start", answer->start);
    sink_character(printer->out, '}');
}

static void print_json_error(struct printer *printer, const char *before, const char *message)
{
    sink_format(printer->out, "%s\"Error\":{", before);
    print_member(printer, &(bool){false}, "Message", message);
    sink_character(printer->out, '}');
}

static void print_json(struct printer *printer, const struct symbolizer_options *options,
                       const struct symbolizer_answer *answer)
{
    bool has_members = false;
    sink_character(printer->out, '{');
    print_json_hex(printer, &has_members, "Address", answer->command.address);
    if (answer->problem)
        print_json_error(printer, ",", answer->problem);
    else if (answer->command.question == SYMBOLIZER_DATA)
        print_json_variable(printer, answer);
    else if (answer->command.question == SYMBOLIZER_FRAME)
        sink_text(printer->out, ",\"Frame\":[]");
    print_member(printer, &has_members, "ModuleName", answer->module_name);
    if (!answer->problem && answer->command.question == SYMBOLIZER_CODE)
        print_json_code(printer, options, answer);
    sink_character(printer->out, '}');
}

void symbolizer_print(struct printer *printer, const struct symbolizer_options *options,
                      const struct symbolizer_answer *answer)
{
    if (options->layout == LAYOUT_JSON)
        print_json(printer, options, answer);
    else
        print_plain(printer, options, answer);
}

/* Askers use the echo to find the end of the answers before it. */
void symbolizer_print_bad_command(struct printer *printer, const struct symbolizer_options *options,
                                  const char *module_name, const char *line)
{
    if (options->layout != LAYOUT_JSON) {
        sink_write(printer->out, printer_text(printer, line));
        sink_character(printer->out, '\n');
        return;
    }
    const char *message = arena_format(&printer->arena, "unable to parse arguments: %s", line);
    if (!message)
        printer->out->failure = ENOMEM;
    print_json_error(printer, "{", message);
    print_member(printer, &(bool){true}, "ModuleName", module_name);
    sink_character(printer->out, '}');
}
