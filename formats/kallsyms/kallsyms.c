/* Reads kernel symbol lists. */
#include "formats/kallsyms/kallsyms.h"

#include "formats/base/text.h"

static bool parse_line(struct bytes line, struct kallsyms_entry *entry)
{
    struct cursor in = cursor_over(line, false);
    text_skip_blanks(&in);
    if (!text_read_hex(&in, &entry->address) || !text_skip_blanks(&in))
        return false;
    struct bytes type = text_read_word(&in);
    entry->name = text_read_word(&in);
    struct bytes bracketed = text_read_word(&in);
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
