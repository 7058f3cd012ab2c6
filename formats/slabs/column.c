/* Converts cells between text and typed items, which are little-endian. */
#include "formats/slabs/column.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>

#define LARGEST_EXACT 0x1p53

bool column_is_array(const struct document *document, struct bytes value)
{
    return json_is(value, '[') || slabs_find(document, value);
}

struct column column_open(const struct document *document, struct bytes value)
{
    const struct slab *slab = slabs_find(document, value);
    if (slab && slab->type != SLAB_JSON)
        return (struct column){cursor_over(slab->contents, false), slab->type};
    return (struct column){json_enter(value, '['), SLAB_JSON};
}

uint32_t column_count(struct column column)
{
    if (column.type != SLAB_JSON)
        return (uint32_t)(cursor_left(&column.in) / slabs_item_size(column.type));
    uint32_t count = 0;
    while (json_take_item(&column.in).size)
        count++;
    return count;
}

static uint64_t bits_of(struct cell cell)
{
    uint64_t bits = 0;
    memcpy(&bits, cell.text.data, cell.text.size);
    return le64toh(bits);
}

static double typed_number(struct cell cell)
{
    union {
        uint64_t bits;
        double number;
    } wide = {bits_of(cell)};
    union {
        uint32_t bits;
        float number;
    } narrow = {(uint32_t)wide.bits};
    switch (cell.type) {
    case SLAB_INT8:
        return (int8_t)wide.bits;
    case SLAB_INT16:
        return (int16_t)wide.bits;
    case SLAB_INT32:
        return (int32_t)wide.bits;
    case SLAB_INT64:
        return (double)(int64_t)wide.bits;
    case SLAB_FLOAT32:
        return narrow.number;
    case SLAB_FLOAT64:
        return wide.number;
    default:
        return (double)wide.bits;
    }
}

double column_number(struct cell cell, double otherwise)
{
    if (cell.type == SLAB_JSON) {
        uint64_t whole = json_to_whole(cell.text, UINT64_MAX);
        return whole == UINT64_MAX ? json_to_number(cell.text, otherwise) : (double)whole;
    }
    double number = cell.text.size ? typed_number(cell) : NAN;
    return isfinite(number) ? number : otherwise;
}

uint64_t column_whole(struct cell cell, uint64_t otherwise)
{
    if (cell.type == SLAB_JSON)
        return json_to_whole(cell.text, otherwise);
    double number = column_number(cell, -1);
    if (number >= 0 && (cell.type == SLAB_INT64 || cell.type == SLAB_UINT64))
        return bits_of(cell);
    return number >= 0 && number <= LARGEST_EXACT && number == floor(number) ? (uint64_t)number : otherwise;
}

void column_begin(struct column_writer *writer)
{
    if (writer->type == SLAB_JSON)
        sink_character(writer->out, '[');
}

void column_end(struct column_writer *writer)
{
    if (writer->type == SLAB_JSON)
        sink_character(writer->out, ']');
}

void column_start_text(struct column_writer *writer)
{
    writer->has_misfit |= writer->type != SLAB_JSON;
    if (writer->count++)
        sink_character(writer->out, ',');
}

static void put_item(struct column_writer *writer, int64_t value)
{
    union {
        uint64_t bits;
        double number;
    } item = {(uint64_t)value};
    if (writer->type == SLAB_FLOAT64)
        item.number = (double)value;
    item.bits = htole64(item.bits);
    struct cell cell = {bytes_of(&item.bits, slabs_item_size(writer->type)), writer->type};
    writer->has_misfit |= typed_number(cell) != (double)value;
    writer->count++;
    sink_write(writer->out, cell.text);
}

void column_put_integer(struct column_writer *writer, int64_t value)
{
    if (writer->type != SLAB_JSON) {
        put_item(writer, value);
        return;
    }
    column_start_text(writer);
    if (value < 0)
        sink_character(writer->out, '-');
    sink_decimal(writer->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* With the fewer digits where those give the same number. */
static void write_fraction(struct sink *out, double number)
{
    char text[sizeof "-1.2345678901234567e-308"];
    snprintf(text, sizeof text, "%.15g", number);
    if (strtod(text, NULL) != number)
        snprintf(text, sizeof text, "%.17g", number);
    sink_text(out, text);
}

void column_put_cell(struct column_writer *writer, struct cell cell)
{
    if (cell.type == writer->type && cell.type != SLAB_JSON && cell.text.size) {
        writer->count++;
        sink_write(writer->out, cell.text);
        return;
    }
    double number = cell.type == SLAB_JSON ? NAN : column_number(cell, NAN);
    if (fabs(number) <= LARGEST_EXACT && number == floor(number)) {
        column_put_integer(writer, (int64_t)number);
        return;
    }
    column_start_text(writer);
    if (cell.type == SLAB_UINT64 && cell.text.size)
        sink_decimal(writer->out, bits_of(cell));
    else if (!isnan(number))
        write_fraction(writer->out, number);
    else
        sink_write(writer->out, column_json(cell).size ? cell.text : bytes_of_string("null"));
}
