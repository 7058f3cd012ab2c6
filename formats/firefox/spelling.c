/* The reader and the writers share one rule, so a profile gives the same stacks as what it was made from. */
#include "formats/firefox/firefox.h"

#include "formats/base/json.h"
#include "formats/base/text.h"

/* Puts together again what CPython and V8 called the function. Empty for any other; NULL without memory. */
static const char *runtime_spelling(const struct profile *profile, const struct profile_function *function,
                                    struct arena *arena)
{
    const char *name = profile_text(profile, function->name);
    const char *file = profile_text(profile, function->file);
    if (!function->is_script || !*file)
        return "";
    if (function->category == CATEGORY_PYTHON) { /* Formatting would slow profiles of many functions. */
        char *text = arena_allocate(arena, strlen(name) + strlen(file) + sizeof "py:::");
        if (text)
            stpcpy(stpcpy(stpcpy(stpcpy(text, "py::"), name), ":"), file);
        return text;
    }
    if (function->category != CATEGORY_JAVASCRIPT || !function->column)
        return "";
    return arena_format(arena, "JS:%s %s:%u:%u", strcmp(name, "(anonymous)") == 0 ? "" : name, file,
                        function->line, function->column);
}

static bool has_arguments(const struct profile *profile, const struct profile_function *function)
{
    return !function->is_script && text_has_argument_list(string_bytes(&profile->strings, function->name));
}

void firefox_restore_spelling(struct profile *profile, struct profile_function *function, struct bytes kept,
                              struct arena *arena)
{
    function->spelling = kept.size ? string_intern(&profile->strings, kept)
                                   : profile_string(profile, runtime_spelling(profile, function, arena));
    function->has_arguments = !kept.size && has_arguments(profile, function);
}

bool firefox_must_keep_spelling(const struct profile *profile, const struct profile_function *function,
                                struct arena *arena)
{
    struct profile_function plain = {.name = function->name,
                                     .has_arguments = has_arguments(profile, function)};
    const char *implied = runtime_spelling(profile, function, arena);
    return !implied || !bytes_equal(profile_spelling(profile, function),
                                    *implied ? bytes_of_string(implied) : profile_spelling(profile, &plain));
}

void firefox_write_spelling(struct sink *out, const struct profile *profile,
                            const struct profile_function *function, struct arena *arena)
{
    if (firefox_must_keep_spelling(profile, function, arena))
        json_write_string(out, profile_spelling(profile, function));
    else
        sink_text(out, "null");
}
