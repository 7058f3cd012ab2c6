/* Takes apart each runtime's spelling of a function. A table of rules says which parser a name is for. */
#include "libsym/jit/names.h"

#include "formats/base/text.h"

#define JSC_SPELLING "JSC: "
#define JSC_WASM_SPELLING "JSC-Wasm: "

enum {
    MOST_DIGITS = 9, /* so that a number fits 32 bits */
};

struct name_parts {
    struct bytes shown;    /* starts as the whole text */
    struct bytes spelling; /* the text less its tier mark; starts as the whole text */
    struct bytes file;
    uint32_t line;
    uint32_t column;
    const char *tier; /* one of our own strings, or NULL */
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
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return false;
    }
    *number = (uint32_t)text_decimal(digits);
    text->size = at;
    return true;
}

/* qualname:file */
static bool parse_python_name(struct bytes text, struct name_parts *parts)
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
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        best = MIN(best, find(text, starts[i]));
    if (first == 0)
        return 0;
    if (best < text.size && !contains(bytes_slice(text, first, best - first), "/"))
        return best;
    struct bytes rest = bytes_from(text, first + 1);
    bool is_accessor = bytes_start_with(text, "get ") || bytes_start_with(text, "set ");
    return is_accessor && contains(rest, " ") ? first + 1 + find(rest, " ") : first;
}

/* ~name script:line:column, where old versions leave out the column and WebAssembly has only a name. */
static bool parse_v8_name(struct bytes text, struct name_parts *parts)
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

/* name#hash, where the hash is of the function's source text. The name may hold a # too. */
static bool parse_jsc_name(struct bytes text, struct name_parts *parts)
{
    size_t mark = find_last(text, '#');
    parts->shown = mark ? before(text, mark) : bytes_of_string("(anonymous)");
    return mark + 1 < text.size;
}

/* module.name#hash, where the module mostly has no name. */
static bool parse_jsc_wasm_name(struct bytes text, struct name_parts *parts)
{
    return parse_jsc_name(bytes_from(text, bytes_start_with(text, ".")), parts);
}

/* type package.Class.method(types) */
static bool parse_java_name(struct bytes text, struct name_parts *parts)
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
static bool parse_dotnet_name(struct bytes text, struct name_parts *parts)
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
static bool parse_php_trace_name(struct bytes text, struct name_parts *parts)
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
static bool parse_php_function_name(struct bytes text, struct name_parts *parts)
{
    parts->tier = "Function JIT";
    return text.size > 0 && !bytes_start_with(text, "$");
}

/* method@file:line, the same for each of the method's fragments. */
static bool parse_ruby_name(struct bytes text, struct name_parts *parts)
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
static bool parse_erlang_name(struct bytes text, struct name_parts *parts)
{
    (void)parts;
    uint32_t arity;
    return take_number(&text, '/', &arity) && contains(text, ":");
}

/* function_number, where the number tells its specialisations apart. */
static bool parse_julia_name(struct bytes text, struct name_parts *parts)
{
    uint32_t number;
    if (!take_number(&text, '_', &number))
        return false;
    parts->shown = text;
    return text.size > 0;
}

/* Only runtimes with names that neither a prefix nor their shape gives away need a row. */
struct jit_runtime {
    const char *module_prefix;
};

enum {
    JVM,
    ERLANG,
};

static const struct jit_runtime runtimes[] = {
    [JVM] = {"libjvm."},
    [ERLANG] = {"beam."},
};

struct naming_rule {
    const char *prefix;
    /* Takes what follows the prefix, and returns false if that is not a function in the runtime's language.
     * NULL for its stubs and the like, whose names stay whole. */
    bool (*parse)(struct bytes text, struct name_parts *parts);
    enum category category;
    bool has_arguments;
    const char *spelled_prefix;        /* where the prefix itself tells the tier; else NULL */
    const char *tier;                  /* unless the parser finds one */
    const struct jit_runtime *runtime; /* that the process must be running; or NULL */
};

/* The first rule that fits is used. The last fits everything. */
static const struct naming_rule rules[] = {
    {"py::", parse_python_name, .category = CATEGORY_PYTHON},

    {"JS:", parse_v8_name, .category = CATEGORY_JAVASCRIPT},
    {"Script:", parse_v8_name, .category = CATEGORY_JAVASCRIPT},
    {"Eval:", parse_v8_name, .category = CATEGORY_JAVASCRIPT},
    /* Up to Node 18, one function has these three prefixes in turn. */
    {"LazyCompile:", parse_v8_name, .category = CATEGORY_JAVASCRIPT},
    {"Function:", parse_v8_name, CATEGORY_JAVASCRIPT, .spelled_prefix = "LazyCompile:"},
    {"InterpretedFunction:", parse_v8_name, CATEGORY_JAVASCRIPT,
     .spelled_prefix = "LazyCompile:", .tier = "Interpreter"},
    {"RegExp:", .category = CATEGORY_JIT},
    {"RegExp.", .category = CATEGORY_JIT},

    /* JavaScriptCore, as in Bun. Collapsed stacks have the first spelling. */
    {JSC_SPELLING, parse_jsc_name, .category = CATEGORY_JAVASCRIPT},
    {"JSC-Baseline: ", parse_jsc_name, CATEGORY_JAVASCRIPT, .spelled_prefix = JSC_SPELLING,
     .tier = "Baseline"},
    {"JSC-DFG: ", parse_jsc_name, CATEGORY_JAVASCRIPT, .spelled_prefix = JSC_SPELLING, .tier = "DFG"},
    {"JSC-FTL: ", parse_jsc_name, CATEGORY_JAVASCRIPT, .spelled_prefix = JSC_SPELLING, .tier = "FTL"},
    {JSC_WASM_SPELLING, parse_jsc_wasm_name, .category = CATEGORY_JAVASCRIPT},
    {"JSC-WasmBBQ: ", parse_jsc_wasm_name, CATEGORY_JAVASCRIPT, .spelled_prefix = JSC_WASM_SPELLING,
     .tier = "BBQ"},
    {"JSC-WasmOMG: ", parse_jsc_wasm_name, CATEGORY_JAVASCRIPT, .spelled_prefix = JSC_WASM_SPELLING,
     .tier = "OMG"},
    {JIT_JSC_PREFIX, .category = CATEGORY_JIT}, /* thunks, inline caches and regular expressions */

    {"TRACE-", parse_php_trace_name, CATEGORY_JIT, .spelled_prefix = ""},
    {"JIT$", parse_php_function_name, CATEGORY_JIT, .spelled_prefix = ""},

    {"[JIT] ", parse_ruby_name, .category = CATEGORY_JIT},

    {"julia_", parse_julia_name, .category = CATEGORY_JIT},
    {"japi1_", parse_julia_name, .category = CATEGORY_JIT},
    {"japi3_", parse_julia_name, .category = CATEGORY_JIT},

    /* Erlang's map has the dollar sign, and its dump does not. */
    {"$", parse_erlang_name, .category = CATEGORY_JIT},
    {"", parse_erlang_name, CATEGORY_JIT, .runtime = &runtimes[ERLANG]},

    {"", parse_dotnet_name, CATEGORY_JIT, .has_arguments = true},

    {"", parse_java_name, CATEGORY_JIT, .has_arguments = true},
    {"", .category = CATEGORY_JIT, .runtime = &runtimes[JVM]}, /* such as StubRoutines (1) */

    {"", .category = CATEGORY_JIT, .has_arguments = true},
};

const struct jit_runtime *jit_runtime_of_module(const char *module_name)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        if (text_starts_with(module_name, runtimes[i].module_prefix))
            return &runtimes[i];
    }
    return NULL;
}

static bool rule_fits(const struct naming_rule *rule, const struct jit_runtime *runtime, struct bytes name,
                      struct name_parts *parts)
{
    if ((rule->runtime && rule->runtime != runtime) || !bytes_start_with(name, rule->prefix))
        return false;
    struct bytes rest = bytes_from(name, strlen(rule->prefix));
    *parts = (struct name_parts){.shown = rule->parse ? rest : name, .spelling = rest};
    return !rule->parse || rule->parse(rest, parts);
}

static uint32_t intern_joined(struct string_table *strings, const char *prefix, struct bytes rest)
{
    size_t length = strlen(prefix);
    char *joined = malloc(length + rest.size + 1);
    if (!joined) {
        strings->out_of_memory = true;
        return EMPTY_STRING;
    }
    memcpy(stpcpy(joined, prefix), rest.data, rest.size);
    uint32_t string = string_intern(strings, bytes_of(joined, length + rest.size));
    free(joined);
    return string;
}

void jit_describe(struct string_table *strings, const struct jit_runtime *runtime,
                  const struct jit_code *code, struct profile_function *function, struct profile_frame *frame)
{
    struct name_parts parts = {0};
    const struct naming_rule *rule = rules;
    while (!rule_fits(rule, runtime, code->name, &parts))
        rule++;
    *function = (struct profile_function){
        .name = string_intern(strings, parts.shown),
        .module = NO_INDEX,
        .file = string_intern(strings, parts.file),
        .line = parts.line,
        .column = parts.column,
        .category = rule->category,
        .is_script = rule->parse != NULL,
        .has_arguments = rule->has_arguments,
    };
    if (rule->parse) {
        const char *prefix = rule->spelled_prefix ? rule->spelled_prefix : rule->prefix;
        function->spelling = intern_joined(strings, prefix, parts.spelling);
    }
    const char *tier = parts.tier ? parts.tier : rule->tier;
    frame->tier = tier ? string_intern_text(strings, tier) : EMPTY_STRING;
}
