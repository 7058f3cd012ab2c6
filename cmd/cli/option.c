/* Options and operands may come in any order, and `--` ends the options. */
#include "cmd/cli/option.h"

#include <errno.h>
#include <string.h>

enum {
    HELP_COLUMN = 32,
};

struct parser {
    char **next;
    const struct option_group *groups;
    struct error *err;
};

struct match {
    const struct option_spec *spec;
    void *field;
};

/* By letter if one is given, and otherwise by the first `length` bytes of `name`. */
static struct match find_option(const struct option_group *groups, char letter, const char *name,
                                size_t length)
{
    for (const struct option_group *group = groups; group->specs; group++) {
        for (const struct option_spec *spec = group->specs; spec->name; spec++) {
            if (letter ? spec->letter == letter
                       : strncmp(spec->name, name, length) == 0 && !spec->name[length])
                return (struct match){spec, (char *)group->target + spec->offset};
        }
    }
    return (struct match){0};
}

static int apply(struct parser *parser, struct match match, const char *value)
{
    const struct option_spec *spec = match.spec;
    if (value && !spec->value_name)
        return error_set(parser->err, "--%s takes no value", spec->name);
    if (!value && spec->value_name) {
        if (!*parser->next)
            return error_set(parser->err, "--%s needs a value: %s", spec->name, spec->value_name);
        value = *parser->next++;
    }
    const char *wanted = spec->set(match.field, value);
    return wanted ? error_set(parser->err, "--%s wants %s, not '%s'", spec->name, wanted, value ? value : "")
                  : 0;
}

static int parse_long(struct parser *parser, const char *text)
{
    size_t length = strcspn(text, "=");
    struct match match = find_option(parser->groups, 0, text, length);
    if (!match.spec)
        return error_set(parser->err, "unknown option --%.*s", (int)length, text);
    return apply(parser, match, text[length] ? text + length + 1 : NULL);
}

static int parse_letters(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        struct match match = find_option(parser->groups, *letters, NULL, 0);
        if (!match.spec)
            return error_set(parser->err, "unknown option -%c", *letters);
        if (match.spec->value_name)
            return apply(parser, match, letters[1] ? letters + 1 : NULL);
        if (apply(parser, match, NULL))
            return -1;
    }
    return 0;
}

int option_parse(char **arguments, const struct option_group *groups, text_list *operands, struct error *err)
{
    struct parser parser = {arguments, groups, err};
    bool takes_options = true;
    int status = 0;
    while (status == 0 && *parser.next) {
        const char *argument = *parser.next++;
        if (!takes_options || argument[0] != '-' || argument[1] == '\0')
            status = vector_push(operands, argument) ? 0 : error_memory(err);
        else if (strcmp(argument, "--") == 0)
            takes_options = false;
        else
            status =
                argument[1] == '-' ? parse_long(&parser, argument + 2) : parse_letters(&parser, argument + 1);
    }
    return status;
}

static void print_option(FILE *stream, const struct option_spec *spec)
{
    int width = spec->letter ? fprintf(stream, "  -%c, ", spec->letter) : fprintf(stream, "      ");
    width += fprintf(stream, "--%s %s", spec->name, spec->value_name ? spec->value_name : "");
    if (width >= HELP_COLUMN) {
        fputc('\n', stream);
        width = 0;
    }
    fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

void option_print_help(FILE *stream, const struct option_group *groups)
{
    for (const struct option_group *group = groups; group->specs; group++) {
        if (group->title)
            fprintf(stream, "\n%s:\n", group->title);
        for (const struct option_spec *spec = group->specs; spec->name; spec++)
            print_option(stream, spec);
    }
}

const char *option_set_flag(void *field, const char *value)
{
    (void)value;
    *(bool *)field = true;
    return NULL;
}

const char *option_clear_flag(void *field, const char *value)
{
    (void)value;
    *(bool *)field = false;
    return NULL;
}

const char *option_set_text(void *field, const char *value)
{
    *(const char **)field = value;
    return *value ? NULL : "a name";
}

const char *option_add_text(void *field, const char *value)
{
    text_list *list = field;
    return vector_push(list, value) ? NULL : "less memory";
}

bool option_read_integer(const char **text, long long lowest, long long highest, long long *number)
{
    char *end;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    bool is_valid = end != *text && errno == 0 && *number >= lowest && *number <= highest;
    *text = end;
    return is_valid;
}

bool option_read_real(const char **text, double highest, double *number)
{
    char *end;
    *number = strtod(*text, &end);
    bool is_valid = end != *text && *number >= 0 && *number <= highest;
    *text = end;
    return is_valid;
}
