/* The table of naming rules: which runtime a name is from, and what it then means. */
#include "libsym/jit/names.h"

#include "formats/base/text.h"
#include "libsym/jit/name_parts.h"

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
    /* For a function in the runtime's language. NULL for its stubs and the like, whose names stay whole. */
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
