/* One rule for each way of spelling a name. */
#include "libsym/jit/names.h"

#include <ctype.h>

struct description {
    struct string_table *strings;
    struct profile_function *function;
    uint32_t tier;
};

struct naming_rule {
    const char *prefix;
    enum category category;
    /* Fills in the function from what follows the prefix. */
    void (*describe)(struct description *description, const char *prefix, struct bytes rest);
};

/* py::qualname:file */
static void describe_python(struct description *description, const char *prefix, struct bytes rest)
{
    (void)prefix;
    const uint8_t *colon = memchr(rest.data, ':', rest.size);
    size_t length = colon ? (size_t)(colon - rest.data) : rest.size;
    description->function->name = string_intern(description->strings, bytes_slice(rest, 0, length));
    description->function->file = string_intern(description->strings, bytes_from(rest, length + 1));
}

static bool take_trailing_number(struct bytes *text, uint32_t *number)
{
    size_t start = text->size;
    while (start && isdigit(text->data[start - 1]))
        start--;
    if (start == text->size || start == 0 || text->data[start - 1] != ':')
        return false;
    *number = 0;
    for (size_t i = start; i < text->size; i++)
        *number = *number * 10 + (uint32_t)(text->data[i] - '0');
    text->size = start - 1;
    return true;
}

static const char *take_v8_tier(struct bytes *text)
{
    static const char *const tiers[][2] = {
        {"~", "Interpreter"}, {"^", "Baseline"},  {"+'", "Maglev"},
        {"+", "Maglev"},      {"*'", "TurboFan"}, {"*", "TurboFan"},
    };
    for (size_t i = 0; i < COUNT_OF(tiers); i++) {
        if (bytes_start_with(*text, tiers[i][0])) {
            *text = bytes_from(*text, strlen(tiers[i][0]));
            return tiers[i][1];
        }
    }
    return "";
}

/* JS:~name file:line:column */
static void describe_javascript(struct description *description, const char *prefix, struct bytes rest)
{
    struct string_table *strings = description->strings;
    struct profile_function *function = description->function;
    description->tier = string_intern_text(strings, take_v8_tier(&rest));
    const char *spelling = arena_format(&strings->arena, "%s%.*s", prefix, (int)rest.size, rest.data);
    function->spelling = spelling ? string_intern_text(strings, spelling) : function->spelling;
    if (take_trailing_number(&rest, &function->column))
        take_trailing_number(&rest, &function->line);
    const uint8_t *space = memchr(rest.data, ' ', rest.size);
    size_t length = space ? (size_t)(space - rest.data) : rest.size;
    function->name =
        string_intern(strings, length ? bytes_slice(rest, 0, length) : bytes_of_string("(anonymous)"));
    function->file = string_intern(strings, bytes_from(rest, length + 1));
}

static const struct naming_rule rules[] = {
    {"py::", CATEGORY_PYTHON, describe_python},
    {"JS:", CATEGORY_JAVASCRIPT, describe_javascript},
};

const struct jit_runtime *jit_runtime_of_module(const char *module_name)
{
    (void)module_name;
    return NULL;
}

void jit_describe(struct string_table *strings, const struct jit_runtime *runtime,
                  const struct jit_code *code, uint64_t offset, struct profile_function *function,
                  struct profile_frame *frame)
{
    (void)runtime;
    (void)offset;
    struct bytes name = code->name;
    *function = (struct profile_function){
        .name = string_intern(strings, name), .module = NO_INDEX, .category = CATEGORY_JIT};
    function->has_arguments = true;
    struct description description = {strings, function, EMPTY_STRING};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!bytes_start_with(name, rules[i].prefix))
            continue;
        function->spelling = function->name;
        function->category = rules[i].category;
        function->is_script = true;
        function->has_arguments = false;
        rules[i].describe(&description, rules[i].prefix, bytes_from(name, strlen(rules[i].prefix)));
        break;
    }
    frame->tier = description.tier;
}
