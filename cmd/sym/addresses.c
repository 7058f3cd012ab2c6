/* A batch is whatever input is waiting. So a program that waits for each answer gets it at once, and a file
 * is resolved in large sweeps. */
#include "cmd/sym/answers.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

enum {
    LARGEST_BATCH = 1 << 18,
    READ_SIZE = 64 << 10,
    LONGEST_LINE = 256,
    /* One who writes this much at once is not waiting for answers, and is given a moment to write more. */
    BULK_SIZE = 4096,
    BULK_PATIENCE_MS = 5,
};

struct batch {
    struct run *run;
    sym_module *module;
    uint32_t flags;
    const struct answer_style *style;
    VECTOR(uint64_t) addresses;
    VECTOR(bool) are_valid; /* for each line */
    uint64_t bad_lines;
    /* The line that is being read. A length past the buffer's means that it is too long. */
    uint8_t line[LONGEST_LINE];
    size_t line_length;
};

bool address_parse(struct bytes text, uint64_t *address)
{
    struct cursor in = cursor_over(text, false);
    text_skip_blanks(&in);
    if (!text_read_hex(&in, address))
        return false;
    text_skip_blanks(&in);
    return cursor_left(&in) == 0 || bytes_equal(cursor_rest(&in), bytes_of_string("\r"));
}

static bool add_line(struct batch *batch, struct bytes line)
{
    uint64_t address;
    bool is_valid = address_parse(line, &address);
    batch->bad_lines += !is_valid;
    return vector_push(&batch->are_valid, is_valid) && (!is_valid || vector_push(&batch->addresses, address));
}

static bool end_line(struct batch *batch)
{
    size_t length = batch->line_length <= sizeof batch->line ? batch->line_length : 0;
    batch->line_length = 0;
    return add_line(batch, bytes_of(batch->line, length));
}

static bool add_input(struct batch *batch, struct bytes input)
{
    for (size_t i = 0; i < input.size; i++) {
        if (input.data[i] == '\n') {
            if (!end_line(batch))
                return false;
        } else if (batch->line_length++ < sizeof batch->line) {
            batch->line[batch->line_length - 1] = input.data[i];
        }
    }
    return true;
}

static void print_batch(struct batch *batch, const sym_results *results)
{
    struct report *report = &batch->run->report;
    struct printer printer = {.out = &batch->run->output.sink, .style = batch->style};
    size_t index = 0;
    for (uint32_t line = 0; line < batch->are_valid.count; line++) {
        if (!batch->are_valid.items[line]) {
            print_bad_address(&printer);
            continue;
        }
        print_answer(&printer, batch->addresses.items[index], results, index);
        report->resolved_frames += sym_results_answer(results, index++)->status == SYM_FOUND;
    }
    report->frames += batch->are_valid.count;
    printer_free(&printer);
}

static int answer_batch(struct batch *batch, struct error *err)
{
    if (batch->are_valid.count == 0)
        return 0;
    struct sym_error error;
    sym_results *results = sym_module_lookup(batch->module, batch->addresses.items, batch->addresses.count,
                                             batch->flags, &error);
    if (!results)
        return error_set(err, "%s", error.message);
    print_batch(batch, results);
    sym_results_free(results);
    batch->addresses.count = 0;
    batch->are_valid.count = 0;
    /* Finishing a plain sink only flushes it. */
    struct sink *out = &batch->run->output.sink;
    return !out->is_gzip && sink_finish(out, err) ? error_in_file(err, batch->run->settings.output) : 0;
}

static bool has_input_within(int milliseconds)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, milliseconds) > 0;
}

static int answer_input(struct batch *batch, struct error *err)
{
    uint8_t buffer[READ_SIZE];
    for (ssize_t size; (size = read(STDIN_FILENO, buffer, sizeof buffer)) != 0;) {
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return error_system(err, "standard input: cannot read");
        if (size < 0) {
            has_input_within(-1);
            continue;
        }
        if (!add_input(batch, bytes_of(buffer, (size_t)size)))
            return error_memory(err);
        bool is_growing = batch->are_valid.count < LARGEST_BATCH &&
                          has_input_within(size >= BULK_SIZE ? BULK_PATIENCE_MS : 0);
        if (!is_growing && answer_batch(batch, err))
            return -1;
    }
    return batch->line_length && !end_line(batch) ? error_memory(err) : answer_batch(batch, err);
}

static int answer_operands(struct batch *batch, const text_list *operands, struct error *err)
{
    for (uint32_t i = 0; i < operands->count; i++) {
        if (!add_line(batch, bytes_of_string(operands->items[i])))
            return error_memory(err);
    }
    return answer_batch(batch, err);
}

int addresses_answer(struct run *run, sym_module *module, uint32_t flags, const struct answer_style *style,
                     struct error *err)
{
    struct batch batch = {.run = run, .module = module, .flags = flags, .style = style};
    const text_list *operands = &run->settings.paths;
    int status = operands->count ? answer_operands(&batch, operands, err) : answer_input(&batch, err);
    if (batch.bad_lines)
        report_note(&run->report, "%" PRIu64 " %s", batch.bad_lines,
                    text_plural(batch.bad_lines, "line is not a hex address", "lines are not hex addresses"));
    vector_free(&batch.addresses);
    vector_free(&batch.are_valid);
    return status;
}
