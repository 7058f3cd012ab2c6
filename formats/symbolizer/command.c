/* Reads llvm-symbolizer's commands. */
#include "formats/symbolizer/command.h"

#include "formats/base/text.h"

static unsigned read_base(struct cursor *in)
{
    if (cursor_take(in, "0x") || cursor_take(in, "0X"))
        return 16;
    if (cursor_take(in, "0b") || cursor_take(in, "0B"))
        return 2;
    return cursor_left(in) > 1 && cursor_take(in, "0") ? 8 : 10;
}

bool symbolizer_read_number(struct bytes word, uint64_t *number)
{
    struct cursor in = cursor_over(word, false);
    unsigned base = read_base(&in);
    *number = 0;
    do {
        unsigned digit = (unsigned)hex_digit_value(cursor_u8(&in));
        if (digit >= base || __builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return false;
    } while (cursor_left(&in));
    return true;
}

static struct bytes read_name(struct cursor *in)
{
    const char *quote = cursor_take(in, "\"") ? "\"" : cursor_take(in, "'") ? "'" : NULL;
    if (!quote)
        return text_read_word(in);
    const uint8_t *end = memchr(in->at, *quote, cursor_left(in));
    struct bytes name = cursor_bytes(in, end ? (uint64_t)(end - in->at) : UINT64_MAX);
    cursor_skip(in, 1);
    text_skip_blanks(in);
    return name;
}

static bool read_module(struct cursor *in, struct symbolizer_command *command)
{
    bool is_id = !cursor_take(in, "FILE:") && cursor_take(in, "BUILDID:");
    command->module = read_name(in);
    struct cursor id = cursor_over(command->module, false);
    return is_id ? build_id_read(&id, &command->build_id) && cursor_left(&id) == 0 : command->module.size > 0;
}

bool symbolizer_read_command(struct bytes line, bool has_module, struct symbolizer_command *command)
{
    *command = (struct symbolizer_command){.module = bytes_of("", 0)};
    struct cursor in = cursor_over(line, false);
    cursor_take(&in, BYTE_ORDER_MARK);
    text_skip_blanks(&in);
    if (cursor_take(&in, "DATA "))
        command->question = SYMBOLIZER_DATA;
    else if (cursor_take(&in, "FRAME "))
        command->question = SYMBOLIZER_FRAME;
    else
        cursor_take(&in, "CODE ");
    text_skip_blanks(&in);
    return (!has_module || read_module(&in, command)) &&
           symbolizer_read_number(text_read_word(&in), &command->address);
}
