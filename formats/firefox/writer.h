/* What the parts of the Firefox writer share. Tables are streamed a column at a time. */
#pragma once

#include "formats/base/json.h"
#include "formats/firefox/firefox.h"

/* Numbers some of the profile's strings in order of first use. */
struct string_numbering {
    struct index_map numbers;
    VECTOR(uint32_t) strings;
};

struct firefox_writer {
    const struct profile *profile;
    struct sink *out;
    struct string_numbering strings;
    struct string_numbering sources;
    struct string_numbering subcategories[CATEGORY_COUNT];
    const uint32_t *shown_files; /* beside the functions, while the shared tables are written */
    bool out_of_memory;
};

uint32_t firefox_number_string(struct firefox_writer *writer, struct string_numbering *numbering,
                               uint32_t string);

/* Writes `,"key":[...]`, running `write_cell` for each `row`. Tables open with their length. */
#define WRITE_COLUMN(out, key, count, write_cell)                                                            \
    do {                                                                                                     \
        sink_text(out, ",\"" key "\":[");                                                                    \
        for (uint32_t row = 0; row < (count); row++) {                                                       \
            if (row)                                                                                         \
                sink_character(out, ',');                                                                    \
            write_cell;                                                                                      \
        }                                                                                                    \
        sink_character(out, ']');                                                                            \
    } while (0)

static inline void firefox_open_table(struct sink *out, const char *key, uint32_t length)
{
    sink_format(out, "\"%s\":{\"length\":%u", key, length);
}

static inline void firefox_write_index(struct sink *out, uint32_t index)
{
    if (index == NO_INDEX)
        sink_text(out, "null");
    else
        sink_decimal(out, index);
}

static inline void firefox_write_shared_string(struct firefox_writer *writer, uint32_t string)
{
    sink_decimal(writer->out, firefox_number_string(writer, &writer->strings, string));
}

/* The profile's facts, as a section of `meta.extra`. */
cJSON *firefox_make_facts(const struct profile *profile);

const char *firefox_category_color(enum category category);
void firefox_write_threads(struct firefox_writer *writer);

/* Comes after the threads, since it ends with the strings that were used. */
void firefox_write_shared(struct firefox_writer *writer);
