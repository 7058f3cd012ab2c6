/* Writes the top level of a Firefox profile. */
#include "formats/firefox/writer.h"

uint32_t firefox_number_string(struct firefox_writer *writer, struct string_numbering *numbering,
                               uint32_t string)
{
    uint32_t number = index_map_intern(&numbering->numbers, string, 0, &numbering->strings, string);
    writer->out_of_memory |= number == NO_INDEX;
    return number;
}

static void free_numbering(struct string_numbering *numbering)
{
    index_map_free(&numbering->numbers);
    vector_free(&numbering->strings);
}

/* The metadata lists the subcategories, and comes first so that a reader can tell the format at once. */
static void number_subcategories(struct firefox_writer *writer)
{
    const struct profile *profile = writer->profile;
    for (int category = 0; category < CATEGORY_COUNT; category++)
        firefox_number_string(writer, &writer->subcategories[category], EMPTY_STRING);
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        enum category category = profile->functions.items[frame->function].category;
        firefox_number_string(writer, &writer->subcategories[category], frame->tier);
    }
}

int firefox_write(const struct profile *profile, struct sink *out, struct error *err)
{
    struct firefox_writer writer = {.profile = profile, .out = out};
    number_subcategories(&writer);
    sink_text(out, "{\"meta\":");
    json_write_tree(out, firefox_make_meta(&writer), false);
    sink_text(out, ",\"libs\":");
    json_write_tree(out, firefox_make_libraries(profile), false);
    sink_text(out, ",\"threads\":");
    firefox_write_threads(&writer);
    sink_text(out, ",\"shared\":");
    firefox_write_shared(&writer);
    sink_text(out, "}\n");

    free_numbering(&writer.strings);
    free_numbering(&writer.sources);
    for (int category = 0; category < CATEGORY_COUNT; category++)
        free_numbering(&writer.subcategories[category]);
    return writer.out_of_memory ? error_memory(err) : 0;
}
