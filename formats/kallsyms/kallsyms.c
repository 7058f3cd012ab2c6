/* Reads kernel symbol lists. */
#include "formats/kallsyms/kallsyms.h"

#include "formats/base/text.h"

static struct bytes read_word(struct cursor *in)
{
    size_t length = 0;
    while (length < cursor_left(in) && in->at[length] > ' ')
        length++;
    struct bytes word = cursor_bytes(in, length);
    text_skip_blanks(in);
    return word;
}

static bool parse_line(struct bytes line, struct kallsyms_entry *entry)
{
    struct cursor in = cursor_over(line, false);
    text_skip_blanks(&in);
    if (!text_read_hex(&in, &entry->address) || !text_skip_blanks(&in))
        return false;
    struct bytes type = read_word(&in);
    entry->name = read_word(&in);
    struct bytes bracketed = read_word(&in);
    entry->module =
        bytes_start_with(bracketed, "[") ? bytes_slice(bracketed, 1, bracketed.size - 2) : bytes_of("", 0);
    if (type.size != 1 || entry->name.size == 0)
        return false;
    entry->is_code = type.data[0] == 't' || type.data[0] == 'T' || type.data[0] == 'w' || type.data[0] == 'W';
    return true;
}

bool kallsyms_next(struct cursor *in, struct kallsyms_entry *entry)
{
    while (cursor_left(in)) {
        if (parse_line(text_read_line(in), entry))
            return true;
    }
    return false;
}
