/* Takes apart each runtime's spelling of a function. */
#include "libsym/jit/name_parts.h"

#include "formats/base/vector.h"

enum {
    MOST_DIGITS = 9, /* so that a number fits 32 bits */
};

struct tier_mark {
    const char *mark;
    const char *tier;
};

/* Where `wanted` first is, or the text's size. */
static size_t find(struct bytes text, const char *wanted)
{
    const uint8_t *found = text.size ? memmem(text.data, text.size, wanted, strlen(wanted)) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

/* Where `wanted` last is, or the text's size. */
static size_t find_last(struct bytes text, char wanted)
{
    const uint8_t *found = text.size ? memrchr(text.data, wanted, text.size) : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

static bool contains(struct bytes text, const char *wanted)
{
    return find(text, wanted) < text.size;
}

static bool ends_with(struct bytes text, char last)
{
    return text.size && text.data[text.size - 1] == (uint8_t)last;
}

static struct bytes before(struct bytes text, size_t end)
{
    return bytes_slice(text, 0, end);
}

/* Takes a separator and a decimal number off the end, if they are there. */
static bool take_number(struct bytes *text, char separator, uint32_t *number)
{
    size_t at = find_last(*text, separator);
    struct bytes digits = bytes_from(*text, at + 1);
    if (digits.size == 0 || digits.size > MOST_DIGITS)
        return false;
    uint32_t value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return false;
        value = value * 10 + (uint32_t)(digits.data[i] - '0');
    }
    *number = value;
    text->size = at;
    return true;
}

/* qualname:file */
bool parse_python_name(struct bytes text, struct name_parts *parts)
{
    size_t colon = find(text, ":");
    parts->shown = before(text, colon);
    parts->file = bytes_from(text, colon + 1);
    return true;
}

static const char *take_v8_tier(struct bytes *text)
{
    static const struct tier_mark marks[] = {
        {"~", "Interpreter"}, {"^", "Baseline"},  {"+'", "Maglev"},
        {"+", "Maglev"},      {"*'", "TurboFan"}, {"*", "TurboFan"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (bytes_start_with(*text, marks[i].mark)) {
            *text = bytes_from(*text, strlen(marks[i].mark));
            return marks[i].tier;
        }
    }
    return NULL;
}

/* The space between a name and a script. Both may hold spaces, so the first that an absolute path or a URL
 * follows wins, unless the text before it already reads as a path. Otherwise the name is taken to be one
 * word, or an accessor's two. */
static size_t find_v8_script(struct bytes text)
{
    static const char *const starts[] = {" /", " file:", " node:", " http:", " https:"};
    size_t first = find(text, " ");
    size_t best = text.size;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        size_t at = find(text, starts[i]);
        best = at < best ? at : best;
    }
    if (first == 0)
        return 0;
    if (best < text.size && !contains(bytes_slice(text, first, best - first), "/"))
        return best;
    struct bytes rest = bytes_from(text, first + 1);
    bool is_accessor = bytes_start_with(text, "get ") || bytes_start_with(text, "set ");
    return is_accessor && contains(rest, " ") ? first + 1 + find(rest, " ") : first;
}

/* ~name script:line:column, where old versions leave out the column and WebAssembly has only a name. */
bool parse_v8_name(struct bytes text, struct name_parts *parts)
{
    if (bytes_start_with(text, ":"))
        return false; /* C++, such as Function::call */
    parts->tier = take_v8_tier(&text);
    parts->spelling = text;
    uint32_t last = 0;
    if (contains(text, " ") && take_number(&text, ':', &last)) {
        if (take_number(&text, ':', &parts->line))
            parts->column = last;
        else
            parts->line = last;
    }
    size_t space = find_v8_script(text);
    parts->shown = space ? before(text, space) : bytes_of_string("(anonymous)");
    parts->file = bytes_from(text, space + 1);
    return true;
}

/* type package.Class.method(types) */
bool parse_java_name(struct bytes text, struct name_parts *parts)
{
    struct bytes heading = before(text, find(text, "("));
    size_t space = find(heading, " ");
    struct bytes method = bytes_from(heading, space + 1);
    parts->shown = bytes_from(text, space + 1);
    return ends_with(text, ')') && heading.size < text.size && contains(method, ".") &&
           !contains(method, " ") && !contains(heading, ":");
}

static const char *dotnet_tier(struct bytes mark)
{
    static const struct tier_mark marks[] = {
        {"[PreJIT]", "ReadyToRun"},
        {"[MinOptJitted]", "Unoptimized"},
        {"[QuickJitted]", "Tier 0"},
        {"[InstrumentedTier]", "Tier 0, instrumented"},
        {"[InstrumentedTierOptimized]", "Tier 1, instrumented"},
        {"[OptimizedTier1OSR]", "Tier 1, OSR"},
        {"[OptimizedTier1]", "Tier 1"},
        {"[Optimized]", "Optimized"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (bytes_equal(mark, bytes_of_string(marks[i].mark)))
            return marks[i].tier;
    }
    return NULL;
}

/* type [Assembly] Class::Method(types)[Tier] */
bool parse_dotnet_name(struct bytes text, struct name_parts *parts)
{
    size_t close = find_last(text, ')');
    struct bytes mark = bytes_from(text, close + 1);
    if (close == text.size || (mark.size && !(bytes_start_with(mark, "[") && ends_with(mark, ']'))))
        return false;
    parts->tier = dotnet_tier(mark);
    parts->spelling = before(text, close + 1);
    size_t scope = find(parts->spelling, "::");
    if (scope == parts->spelling.size)
        return false;
    /* Types have brackets too, but the assembly's are the last that a space follows. */
    for (size_t at = scope; at >= 2; at--) {
        if (bytes_start_with(bytes_from(text, at - 2), "] ")) {
            parts->shown = bytes_from(parts->spelling, at);
            return contains(before(text, at), " [");
        }
    }
    return false;
}

/* number$function$line, where the line is that of the trace's start. */
bool parse_php_trace_name(struct bytes text, struct name_parts *parts)
{
    uint32_t line;
    if (!take_number(&text, '$', &line))
        return false;
    parts->shown = bytes_from(text, find(text, "$") + 1);
    parts->spelling = parts->shown;
    parts->tier = "Tracing JIT";
    return parts->shown.size > 0;
}

/* function, or $stub */
bool parse_php_function_name(struct bytes text, struct name_parts *parts)
{
    parts->tier = "Function JIT";
    return text.size > 0 && !bytes_start_with(text, "$");
}

/* method@file:line, the same for each of the method's fragments. */
bool parse_ruby_name(struct bytes text, struct name_parts *parts)
{
    if (!take_number(&text, ':', &parts->line))
        return false;
    size_t at = find(text, "@");
    if (bytes_start_with(bytes_from(text, at), "@@"))
        at++; /* the unary operators are called -@ and +@ */
    parts->shown = before(text, at);
    parts->file = bytes_from(text, at + 1);
    return at > 0 && at < text.size;
}

/* module:function/arity */
bool parse_erlang_name(struct bytes text, struct name_parts *parts)
{
    (void)parts;
    uint32_t arity;
    return take_number(&text, '/', &arity) && contains(text, ":");
}

/* function_number, where the number tells its specialisations apart. */
bool parse_julia_name(struct bytes text, struct name_parts *parts)
{
    uint32_t number;
    if (!take_number(&text, '_', &number))
        return false;
    parts->shown = text;
    return text.size > 0;
}
