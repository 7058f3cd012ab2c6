/* Checks that a text is JSON. */
#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "formats/jsontext/jsontext.h"

struct checker {
    struct cursor in;
    bool is_too_deep;
};

static bool take(struct cursor *in, char wanted)
{
    bool is_there = in->at < in->end && *in->at == (uint8_t)wanted;
    in->at += is_there;
    return is_there;
}

static void skip_space(struct cursor *in)
{
    while (in->at < in->end && (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t'))
        in->at++;
}

static bool take_digits(struct cursor *in)
{
    const uint8_t *first = in->at;
    while (in->at < in->end && (uint8_t)(*in->at - '0') < 10)
        in->at++;
    return in->at > first;
}

static bool check_number(struct cursor *in)
{
    take(in, '-');
    if (!take_digits(in) || (take(in, '.') && !take_digits(in)))
        return false;
    if (!take(in, 'e') && !take(in, 'E'))
        return true;
    if (!take(in, '+'))
        take(in, '-');
    return take_digits(in);
}

static bool check_escape(struct cursor *in)
{
    uint8_t letter = cursor_u8(in);
    for (int digits = letter == 'u' ? 4 : 0; digits; digits--) {
        if (hex_digit_value(cursor_u8(in)) < 0)
            return false;
    }
    return letter && strchr("\"\\/bfnrtu", letter);
}

static bool check_string(struct cursor *in)
{
    if (!take(in, '"'))
        return false;
    for (uint8_t next; (next = cursor_u8(in)) != '"';) {
        if (next < ' ' || (next == '\\' && !check_escape(in)))
            return false;
    }
    return true;
}

static bool check_word(struct cursor *in, const char *word)
{
    return bytes_equal(cursor_bytes(in, strlen(word)), bytes_of_string(word));
}

static bool check_value(struct checker *checker, unsigned depth);

static bool check_container(struct checker *checker, unsigned depth, char closer)
{
    struct cursor *in = &checker->in;
    checker->is_too_deep = depth >= DEEPEST_JSON_TEXT;
    if (checker->is_too_deep)
        return false;
    in->at++;
    skip_space(in);
    if (take(in, closer))
        return true;
    do {
        skip_space(in);
        if (closer == '}') {
            bool has_key = check_string(in);
            skip_space(in);
            if (!has_key || !take(in, ':'))
                return false;
            skip_space(in);
        }
        if (!check_value(checker, depth + 1))
            return false;
        skip_space(in);
    } while (take(in, ','));
    return take(in, closer);
}

static bool check_value(struct checker *checker, unsigned depth)
{
    struct cursor *in = &checker->in;
    switch (in->at < in->end ? *in->at : 0) {
    case '{':
        return check_container(checker, depth, '}');
    case '[':
        return check_container(checker, depth, ']');
    case '"':
        return check_string(in);
    case 't':
        return check_word(in, "true");
    case 'f':
        return check_word(in, "false");
    case 'n':
        return check_word(in, "null");
    default:
        return check_number(in);
    }
}

int json_check(struct bytes text, struct bytes *value, struct error *err)
{
    struct checker checker = {.in = cursor_over(text, false)};
    struct cursor *in = &checker.in;
    cursor_take(in, BYTE_ORDER_MARK);
    skip_space(in);
    const uint8_t *start = in->at;
    bool is_valid = check_value(&checker, 0);
    *value = bytes_of(start, (size_t)(in->at - start));
    skip_space(in);
    if (checker.is_too_deep)
        return error_limit(err, "its JSON is nested more than %d deep (at byte %zu)", DEEPEST_JSON_TEXT,
                           cursor_offset(in));
    if (is_valid && cursor_left(in) == 0)
        return 0;
    return error_at(err, cursor_offset(in), cursor_left(in) ? "is not valid JSON" : "its JSON is cut short");
}
