/* A batch is whatever input is waiting. So a program that waits for each answer gets it at once, and a file
 * is resolved in large sweeps. */
#include "cmd/sym/answers.h"

#include <inttypes.h>
#include <unistd.h>

#include "cmd/sym/lines.h"
#include "formats/symbolizer/command.h"

enum {
    LARGEST_BATCH = 1 << 18,
    /* One who writes this much at once is not waiting for answers, and is given a moment to write more. */
    BULK_SIZE = 4096,
    BULK_PATIENCE_MS = 5,
};

struct batch {
    struct run *run;
    const struct address_query *query;
    struct name_index names;
    VECTOR(uint64_t) addresses;
    VECTOR(bool) are_valid; /* for each line */
    uint64_t bad_lines;
};

/* An exported function wins over local ones, and its current version over the old. */
static bool find_function(struct name_index *names, struct bytes name, uint64_t *address)
{
    int best = -1;
    bool is_unique = false;
    for (const struct named_address *found = NULL; (found = name_index_next(names, name, found));) {
        int rank = found->is_exported ? 2 - found->is_old_version : 0;
        if (rank < best)
            continue;
        is_unique = rank > best || (is_unique && found->address == *address);
        best = rank;
        *address = found->address;
    }
    return is_unique;
}

/* As in addr2line, the offset is decimal unless it has a prefix. */
static bool read_symbol_and_offset(struct batch *batch, struct bytes word, uint64_t *address)
{
    const uint8_t *plus = memchr(word.data, '+', word.size);
    size_t length = plus ? (size_t)(plus - word.data) : word.size;
    uint64_t offset = 0;
    if (module_is_jit(batch->query->module) ||
        (plus && !symbolizer_read_number(bytes_from(word, length + 1), &offset)) ||
        !find_function(&batch->names, bytes_slice(word, 0, length), address))
        return false;
    *address += offset - batch->query->origin;
    return true;
}

static bool read_address(struct batch *batch, struct bytes text, uint64_t *address)
{
    struct cursor in = cursor_over(text, false);
    cursor_take(&in, BYTE_ORDER_MARK);
    text_skip_blanks(&in);
    struct bytes word = text_read_word(&in);
    cursor_take(&in, "\r");
    if (cursor_left(&in) || word.size == 0)
        return false;
    in = cursor_over(word, false);
    if (text_read_hex(&in, address) && cursor_left(&in) == 0)
        return true;
    /* perf follows each address with a comma, which need not cost it an index of the names. */
    return word.data[0] != ',' && read_symbol_and_offset(batch, word, address);
}

static bool add_line(struct batch *batch, struct bytes line)
{
    uint64_t address;
    bool is_valid = read_address(batch, line, &address);
    batch->bad_lines += !is_valid;
    return !batch->names.out_of_memory && vector_push(&batch->are_valid, is_valid) &&
           (!is_valid || vector_push(&batch->addresses, address + batch->query->origin));
}

static void print_batch(struct batch *batch, const sym_results *results)
{
    const struct address_query *query = batch->query;
    struct report *report = &batch->run->report;
    struct printer printer = {.out = &batch->run->output.sink, .style = query->style};
    size_t index = 0;
    for (uint32_t line = 0; line < batch->are_valid.count; line++) {
        if (!batch->are_valid.items[line]) {
            print_bad_address(&printer);
            continue;
        }
        uint64_t shown = batch->addresses.items[index] - query->origin;
        bool is_within = !query->section_size || shown < query->section_size;
        print_answer(&printer, shown, is_within ? results : NULL, index);
        report->resolved_frames += is_within && sym_results_answer(results, index)->status == SYM_FOUND;
        index++;
    }
    report->frames += batch->are_valid.count;
    printer_free(&printer);
}

static int answer_batch(struct batch *batch, struct error *err)
{
    if (batch->are_valid.count == 0)
        return 0;
    sym_results *results = answers_look_up(batch->query->module, batch->addresses.items,
                                           batch->addresses.count, batch->query->flags, err);
    if (!results)
        return -1;
    print_batch(batch, results);
    sym_results_free(results);
    batch->addresses.count = 0;
    batch->are_valid.count = 0;
    return run_flush(batch->run, err);
}

static int answer_input(struct batch *batch, struct error *err)
{
    struct line_reader reader = {.descriptor = STDIN_FILENO, .name = "standard input"};
    while (!reader.has_ended) {
        if (lines_read(&reader, err))
            return -1;
        for (struct input_line line; lines_next(&reader, &line);) {
            if (line.is_first_piece && !add_line(batch, line.is_whole ? line.text : bytes_of("", 0)))
                return error_memory(err);
        }
        bool is_growing =
            !reader.has_ended && batch->are_valid.count < LARGEST_BATCH &&
            lines_come_within(&reader, reader.last_read_size >= BULK_SIZE ? BULK_PATIENCE_MS : 0);
        if (!is_growing && answer_batch(batch, err))
            return -1;
    }
    return 0;
}

static int answer_operands(struct batch *batch, const text_list *operands, struct error *err)
{
    for (uint32_t i = 0; i < operands->count; i++) {
        if (!add_line(batch, bytes_of_string(operands->items[i])))
            return error_memory(err);
        if (batch->bad_lines)
            return error_usage(err, "'%s' is not a hex address, nor the name of one function in %s",
                               operands->items[i], batch->query->module->path);
    }
    return answer_batch(batch, err);
}

int addresses_answer(struct run *run, const struct address_query *query, struct error *err)
{
    struct batch batch = {.run = run, .query = query, .names.binary = &query->module->binary};
    const text_list *operands = &run->settings.paths;
    int status = operands->count ? answer_operands(&batch, operands, err) : answer_input(&batch, err);
    if (batch.bad_lines)
        report_note(&run->report, "%" PRIu64 " %s, nor the name of one function", batch.bad_lines,
                    text_plural(batch.bad_lines, "line is not a hex address", "lines are not hex addresses"));
    name_index_free(&batch.names);
    vector_free(&batch.addresses);
    vector_free(&batch.are_valid);
    return status;
}
