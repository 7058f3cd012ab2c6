/* Gives getopt_long the tables of options, and words its complaints. */
#include "cmd/cli/option.h"

#include <assert.h>
#include <getopt.h>
#include <string.h>

enum {
    HELP_COLUMN = 32,
    MOST_OPTIONS = 96,
    OPERAND_KEY = 1,
    FIRST_KEY_WITHOUT_LETTER = 256,
};

/* The leading `-` has operands returned in their place, whatever POSIXLY_CORRECT says. The `:` keeps
 * getopt_long quiet, and has it tell a missing value from an unknown option. */
#define PARSING_MODE "-:"

struct parser {
    char letters[sizeof PARSING_MODE + (size_t)2 * MOST_OPTIONS];
    struct option options[MOST_OPTIONS + 1];
    const struct option_spec *specs[MOST_OPTIONS + 1]; /* these two are beside the options */
    void *fields[MOST_OPTIONS];
};

static int kind_of_value(const struct option_spec *spec)
{
    return !spec->value_name            ? no_argument
           : spec->value_name[0] == '[' ? optional_argument
                                        : required_argument;
}

static void list_options(struct parser *parser, const struct option_group *groups)
{
    char *letter = stpcpy(parser->letters, PARSING_MODE);
    int row = 0;
    for (const struct option_group *group = groups; group->specs; group++) {
        for (const struct option_spec *spec = group->specs; spec->name; spec++, row++) {
            assert(row < MOST_OPTIONS);
            parser->options[row] =
                (struct option){spec->name, kind_of_value(spec), NULL,
                                spec->letter ? spec->letter : FIRST_KEY_WITHOUT_LETTER + row};
            parser->specs[row] = spec;
            parser->fields[row] = (char *)group->target + spec->offset;
            if (spec->letter)
                letter += sprintf(letter, "%c%s", spec->letter,
                                  kind_of_value(spec) == required_argument ? ":" : "");
        }
    }
}

/* `key` is what getopt_long made of `word`. It also takes the start of a long option, which is refused here.
 */
static int apply(const struct parser *parser, int key, const char *word, struct error *err)
{
    size_t row = 0;
    while (parser->specs[row] && parser->options[row].val != (key == '?' || key == ':' ? optopt : key))
        row++;
    const struct option_spec *spec = parser->specs[row];
    size_t length = strcspn(word, "=");
    if (word[1] == '-' && (!spec || strlen("--") + strlen(spec->name) != length))
        return error_usage(err, "unknown option %.*s", (int)length, word);
    if (!spec)
        return error_usage(err, "unknown option -%c", optopt);
    if (key == '?')
        return error_usage(err, "--%s takes no value", spec->name);
    if (key == ':')
        return error_usage(err, "--%s needs a value: %s", spec->name, spec->value_name);
    errno = 0;
    const char *wanted = spec->set(parser->fields[row], spec->value_name ? optarg : NULL);
    if (wanted && errno == ENOMEM)
        return error_memory(err);
    return wanted ? error_usage(err, "--%s wants %s, not '%s'", spec->name, wanted, optarg) : 0;
}

int option_parse(char **arguments, const struct option_group *groups, text_list *operands, struct error *err)
{
    struct parser parser = {0};
    list_options(&parser, groups);
    int count = 0;
    while (arguments[count])
        count++;
    for (int at = optind, key;
         (key = getopt_long(count, arguments, parser.letters, parser.options, NULL)) != -1; at = optind) {
        if (key == OPERAND_KEY && !vector_push(operands, optarg))
            return error_memory(err);
        if (key != OPERAND_KEY && apply(&parser, key, arguments[at], err))
            return -1;
    }
    for (int at = optind; at < count; at++) {
        if (!vector_push(operands, arguments[at]))
            return error_memory(err);
    }
    return 0;
}

static void print_option(FILE *stream, const struct option_spec *spec)
{
    int width = spec->letter ? fprintf(stream, "  -%c, ", spec->letter) : fprintf(stream, "      ");
    width += fprintf(stream, "--%s%s%s", spec->name, kind_of_value(spec) == optional_argument ? "" : " ",
                     spec->value_name ? spec->value_name : "");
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

const char *option_ignore(void *field, const char *value)
{
    (void)field;
    (void)value;
    return NULL;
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
