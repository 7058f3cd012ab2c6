/* Copies logs, and writes each frame as its sanitizer would have. An inlined function gets a line of its own,
 * with its frame's number, so that no other line has to change. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "cmd/sym/log_stack.h"

enum {
    STACK_PATIENCE_MS = 500, /* for the rest of a stack, before what has come of it is written */
};

struct log_copy {
    struct run *run;
    struct sink *out;
    const struct answer_style *style;
    struct log_stack stack;
    const char *last_ending; /* for the lines that are added to one that has none */
};

static void print_source(struct printer *printer, const struct sym_frame *frame)
{
    print_file(printer, frame->file);
    if (frame->line)
        sink_format(printer->out, ":%u", frame->line);
    if (frame->line && frame->column)
        sink_format(printer->out, ":%u", frame->column);
}

static void print_function_and_source(struct printer *printer, const struct sym_frame *frame)
{
    print_name(printer, frame->function);
    if (!frame->file)
        return;
    sink_character(printer->out, ' ');
    print_source(printer, frame);
}

static void print_names(struct printer *printer, const struct backtrace_frame *read,
                        const struct sym_frame *frame)
{
    struct sink *out = printer->out;
    if (read->style == BACKTRACE_SUMMARY) {
        if (frame->file)
            print_source(printer, frame);
        else
            sink_write(out, read->place);
        sink_text(out, " in ");
        print_name(printer, frame->function);
        return;
    }
    bool is_thread_style = read->style == BACKTRACE_THREAD_SANITIZER;
    sink_text(out, is_thread_style ? "" : read->style == BACKTRACE_GLIBC ? " in " : "in ");
    print_function_and_source(printer, frame);
    if (is_thread_style || (read->style == BACKTRACE_SANITIZER && !frame->file)) {
        sink_text(out, is_thread_style && !frame->file ? " <null> " : " ");
        sink_write(out, read->place);
    }
}

static void print_named_lines(struct log_copy *copy, const struct log_frame *frame,
                              const sym_results *results)
{
    struct printer printer = {.out = copy->out, .style = copy->style};
    struct bytes text = frame->line.text;
    size_t start = (size_t)(frame->read.names.data - text.data);
    size_t mark = bytes_start_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    size_t count = frame->read.style == BACKTRACE_SUMMARY ? 1 : sym_results_answer(results, 0)->frame_count;
    for (size_t depth = 0; depth < count; depth++) {
        sink_write(copy->out, bytes_from(bytes_slice(text, 0, start), depth ? mark : 0));
        print_names(&printer, &frame->read, sym_results_frame(results, 0, depth));
        sink_write(copy->out, bytes_from(text, start + frame->read.names.size));
        bool needs_ending = depth + 1 < count && frame->line.ending.size == 0;
        sink_write(copy->out, needs_ending ? bytes_of_string(copy->last_ending) : frame->line.ending);
    }
    printer_free(&printer);
}

static void copy_line(struct log_copy *copy, const struct input_line *line)
{
    sink_write(copy->out, bytes_of(line->text.data, line->text.size + line->ending.size));
}

static void warn_of_miss(struct log_copy *copy, const struct log_frame *frame, uint32_t status)
{
    const char *path = frame->entry->module->path;
    if (status == SYM_OUTSIDE_CODE)
        shelf_warn(copy->stack.shelf, frame->entry, WARNING_BINARY_CHANGED, "%s: has no code at 0x%" PRIx64,
                   path, frame->address);
    else
        shelf_warn(copy->stack.shelf, frame->entry, WARNING_SYMBOLS_MISSING,
                   "%s: has no symbol at 0x%" PRIx64
                   ". If it was stripped, supply its debug file with --symbol-dir",
                   path, frame->address);
}

static int write_frame(struct log_copy *copy, const struct log_frame *frame, struct error *err)
{
    sym_results *results = NULL;
    if (log_frame_may_be_named(frame) &&
        !(results = answers_look_up(frame->entry->module, &frame->address, 1, SYM_DEMANGLE, err)))
        return -1;
    uint32_t status = results ? sym_results_answer(results, 0)->status : SYM_UNMAPPED;
    if (status == SYM_FOUND && (!frame->read.has_function || sym_results_frame(results, 0, 0)->line))
        print_named_lines(copy, frame, results);
    else
        copy_line(copy, &frame->line);
    if (results && status != SYM_FOUND && !frame->read.has_function)
        warn_of_miss(copy, frame, status);
    copy->run->report.frames++;
    copy->run->report.resolved_frames += status == SYM_FOUND || frame->read.has_function;
    sym_results_free(results);
    return 0;
}

static int end_stack(struct log_copy *copy, struct error *err)
{
    struct log_stack *stack = &copy->stack;
    log_stack_judge(stack);
    int status = stack->arena.out_of_memory ? error_memory(err) : 0;
    for (uint32_t i = 0; status == 0 && i < stack->frames.count; i++)
        status = write_frame(copy, &stack->frames.items[i], err);
    log_stack_clear(stack);
    shelf_trim(stack->shelf);
    return status;
}

static int take_line(struct log_copy *copy, const struct input_line *line, struct error *err)
{
    struct backtrace_frame frame;
    bool is_frame = line->is_whole && backtrace_find_frame(line->text, &frame);
    if (line->ending.size)
        copy->last_ending = line->ending.size == 1 ? "\n" : "\r\n";
    if (is_frame && !log_stack_takes(&copy->stack, &frame) && end_stack(copy, err))
        return -1;
    if (is_frame && !log_stack_add(&copy->stack, line, &is_frame))
        return error_memory(err);
    if (is_frame)
        return 0;
    if (copy->stack.frames.count && end_stack(copy, err))
        return -1;
    copy_line(copy, line);
    return 0;
}

/* Its frames would go unseen, with no word of why. */
static void check_is_plain_text(struct log_copy *copy, const struct line_reader *reader)
{
    struct bytes start = bytes_of(reader->buffer, reader->end);
    const char *kind = NULL;
    if (bytes_start_with(start, "\xff\xfe") || bytes_start_with(start, "\xfe\xff"))
        kind = "in UTF-16";
    if (bytes_start_with(start, "\x1f\x8b") || bytes_start_with(start, "\x28\xb5\x2f\xfd") ||
        bytes_start_with(start, "PK\3\4"))
        kind = "compressed";
    if (kind)
        report_note(&copy->run->report, "%s: is %s, so it was copied and no frames were named", reader->name,
                    kind);
}

static int copy_lines(struct log_copy *copy, struct line_reader *reader, struct error *err)
{
    for (bool is_first = true; !reader->has_ended; is_first = false) {
        if (lines_read(reader, err))
            return -1;
        if (is_first)
            check_is_plain_text(copy, reader);
        for (struct input_line line; lines_next(reader, &line);) {
            if (take_line(copy, &line, err))
                return -1;
        }
        if (run_flush(copy->run, err))
            return -1;
        if (copy->stack.frames.count &&
            (reader->has_ended || !lines_come_within(reader, STACK_PATIENCE_MS)) &&
            (end_stack(copy, err) || run_flush(copy->run, err)))
            return -1;
    }
    return 0;
}

/* A log that is also the output would never end. */
static int note_input(struct log_copy *copy, const struct line_reader *reader, struct error *err)
{
    struct stat input;
    struct stat output;
    if (file_status(reader->descriptor, &input))
        return error_system(err, "%s: cannot read", reader->name);
    if (!S_ISREG(input.st_mode))
        return 0;
    report_add_found_file(&copy->run->report, &input);
    bool is_output = fstat(copy->out->descriptor, &output) == 0 && is_same_file(&input, &output);
    return is_output ? error_set(err, "%s: is an input, and would be overwritten; name another output",
                                 reader->name)
                     : 0;
}

static int copy_log(struct log_copy *copy, const char *path, struct error *err)
{
    bool is_standard = strcmp(path, "-") == 0;
    struct line_reader reader = {.descriptor = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
                                 .name = is_standard ? "standard input" : path};
    if (reader.descriptor < 0)
        return error_system(err, "%s: cannot open", path);
    int status = note_input(copy, &reader, err) ? -1 : copy_lines(copy, &reader, err);
    if (!is_standard)
        close(reader.descriptor);
    return status;
}

int log_name_frames(struct run *run, const struct catalog *catalog, const char *architecture,
                    const struct answer_style *style, struct error *err)
{
    struct shelf shelf = {.catalog = catalog, .architecture = architecture, .follows_rebuilds = true};
    struct log_copy copy = {run, &run->output.sink, style, {.shelf = &shelf}, "\n"};
    const text_list *paths = &run->settings.paths;
    run_warn_at_once(run);
    int status = catalog_check(catalog, err);
    for (uint32_t i = 0; status == 0 && i < (paths->count ? paths->count : 1); i++)
        status = copy_log(&copy, paths->count ? paths->items[i] : "-", err);
    log_stack_clear(&copy.stack);
    shelf_clear(&shelf);
    return status;
}
