/* The layouts of an answer. */
#include "cmd/sym/printer.h"

#include "formats/base/json.h"

struct bytes printer_text(struct printer *printer, const char *text)
{
    uint32_t index = index_map_get(&printer->text_by_source, (uintptr_t)text, 0);
    if (index != NO_INDEX)
        return printer->texts.items[index];
    const char *safe = text_printable(&printer->arena, bytes_of_string(text));
    if (safe && index_map_intern(&printer->text_by_source, (uintptr_t)text, 0, &printer->texts,
                                 bytes_of_string(safe)) != NO_INDEX)
        return *vector_last(&printer->texts);
    printer->out->failure = ENOMEM;
    return bytes_of("", 0);
}

static void print_hex(struct sink *out, uint64_t value, unsigned fewest_digits)
{
    char digits[16];
    size_t first = sizeof digits;
    while (value || sizeof digits - first < fewest_digits) {
        digits[--first] = "0123456789abcdef"[value & 0xf];
        value >>= 4;
    }
    sink_text(out, "0x");
    sink_write(out, bytes_of(digits + first, sizeof digits - first));
}

const char *printer_shown_file(const struct printer *printer, const char *file)
{
    return file && printer->style->with_base_names ? text_base_name(file) : file;
}

void print_name(struct printer *printer, const char *name)
{
    sink_write(printer->out, name && *name ? printer_text(printer, name) : bytes_of_string("??"));
}

void print_file(struct printer *printer, const char *file)
{
    print_name(printer, printer_shown_file(printer, file));
}

void print_file_and_line(struct printer *printer, const struct sym_frame *frame)
{
    struct sink *out = printer->out;
    print_file(printer, frame->file);
    sink_character(out, ':');
    sink_decimal(out, frame->line);
    if (frame->line && frame->discriminator) {
        sink_text(out, " (discriminator ");
        sink_decimal(out, frame->discriminator);
        sink_character(out, ')');
    }
    sink_character(out, '\n');
}

static void print_frame(struct printer *printer, const struct sym_frame *frame)
{
    if (printer->style->with_functions) {
        print_name(printer, frame->function);
        sink_text(printer->out, printer->style->is_pretty ? " at " : "\n");
    }
    print_file_and_line(printer, frame);
}

static void print_address(struct printer *printer, uint64_t address)
{
    if (!printer->style->with_addresses)
        return;
    print_hex(printer->out, address, printer->style->address_digits);
    sink_text(printer->out, printer->style->is_pretty ? ": " : "\n");
}

static void print_miss(struct printer *printer)
{
    if (printer->style->with_functions)
        sink_text(printer->out, printer->style->is_pretty ? "?? " : "??\n");
    sink_text(printer->out, "??:0\n");
}

static void print_json_key(struct printer *printer, bool *has_members, const char *key)
{
    sink_text(printer->out, *has_members ? ",\"" : "\"");
    sink_text(printer->out, key);
    sink_text(printer->out, "\":");
    *has_members = true;
}

void print_json_text(struct printer *printer, bool *has_members, const char *key, const char *text)
{
    if (!text)
        return;
    print_json_key(printer, has_members, key);
    json_write_string(printer->out, printer_text(printer, text));
}

void print_json_hex(struct printer *printer, bool *has_members, const char *key, uint64_t value)
{
    print_json_key(printer, has_members, key);
    sink_character(printer->out, '"');
    print_hex(printer->out, value, 1);
    sink_character(printer->out, '"');
}

static void print_json_number(struct printer *printer, bool *has_members, const char *key, uint32_t value)
{
    if (value == 0)
        return;
    print_json_key(printer, has_members, key);
    sink_decimal(printer->out, value);
}

void print_json_frame(struct printer *printer, bool *has_members, const struct sym_frame *frame)
{
    print_json_text(printer, has_members, "function", frame->function);
    print_json_text(printer, has_members, "file", printer_shown_file(printer, frame->file));
    print_json_number(printer, has_members, "line", frame->line);
}

void print_json_extent(struct printer *printer, bool *has_members, const struct sym_answer *answer)
{
    if (answer->function_size == 0)
        return;
    print_json_hex(printer, has_members, "function_offset", answer->function_offset);
    print_json_hex(printer, has_members, "function_size", answer->function_size);
}

static void print_json_answer(struct printer *printer, uint64_t address, const struct sym_answer *answer,
                              const sym_results *results, size_t index)
{
    struct sink *out = printer->out;
    bool has_members = false;
    sink_character(out, '{');
    print_json_hex(printer, &has_members, "address", address);
    if (answer->status != SYM_FOUND)
        print_json_text(printer, &has_members, "reason", sym_status_name(answer->status));
    if (answer->flags & SYM_AMBIGUOUS)
        sink_text(out, ",\"ambiguous\":true");
    print_json_extent(printer, &has_members, answer);
    sink_text(out, ",\"frames\":[");
    for (size_t depth = 0; depth < answer->frame_count; depth++) {
        const struct sym_frame *frame = sym_results_frame(results, index, depth);
        has_members = false;
        sink_text(out, depth ? ",{" : "{");
        print_json_frame(printer, &has_members, frame);
        print_json_number(printer, &has_members, "column", frame->column);
        sink_character(out, '}');
    }
    sink_text(out, "]}\n");
}

void print_answer(struct printer *printer, uint64_t address, const sym_results *results, size_t index)
{
    static const struct sym_answer outside = {.status = SYM_OUTSIDE_CODE};
    const struct sym_answer *answer = results ? sym_results_answer(results, index) : &outside;
    if (printer->style->is_json) {
        print_json_answer(printer, address, answer, results, index);
        return;
    }
    print_address(printer, address);
    size_t count = answer->frame_count;
    if (count == 0)
        print_miss(printer);
    for (size_t depth = 0; depth < count && (depth == 0 || printer->style->with_inlines); depth++) {
        if (depth && printer->style->is_pretty)
            sink_text(printer->out, " (inlined by) ");
        print_frame(printer, sym_results_frame(results, index, depth));
    }
}

/* perf sends addr2line a comma, and knows by this answer that the inline frames before it have ended. */
void print_bad_address(struct printer *printer)
{
    if (printer->style->is_json) {
        sink_text(printer->out, "{\"address\":null,\"reason\":\"bad-address\",\"frames\":[]}\n");
        return;
    }
    print_address(printer, 0);
    print_miss(printer);
}

void printer_free(struct printer *printer)
{
    arena_free(&printer->arena);
    vector_free(&printer->texts);
    index_map_free(&printer->text_by_source);
}
