/* A Firefox profile, as JSON or JSLB: its reader and its patcher. The input's size chooses which frames are
 * replaced, and by how many. */
#include "tests/fuzz/support/target.h"

#include "formats/firefox/capture.h"

enum {
    MOST_REPLACEMENTS = 2,
};

static void make_names(struct profile *names, uint32_t rows[MOST_REPLACEMENTS])
{
    uint32_t name = profile_string(names, "a\"name");
    FUZZ_REQUIRE(vector_push(&names->modules, (struct profile_module){.name = name}));
    for (uint32_t i = 0; i < MOST_REPLACEMENTS; i++) {
        struct profile_function function = {
            .name = name, .file = name, .module = i ? NO_INDEX : 0, .category = CATEGORY_PYTHON};
        struct profile_frame frame = {
            .function = profile_intern_function(names, &function),
            .symbol = i ? NO_INDEX : profile_intern_symbol(names, &(struct profile_symbol){.name = name}),
            .inline_depth = i,
        };
        rows[i] = profile_intern_frame(names, &frame);
    }
}

static void replace_frames(struct capture *capture, struct capture_tables *tables, const uint32_t *rows)
{
    for (uint32_t i = 0; i < tables->frames.count; i++) {
        struct capture_frame *frame = &tables->frames.items[i];
        fuzz_touch(capture_string(capture, tables, tables->functions.items[frame->function].name));
        uint32_t count = (uint32_t)((capture->document.root.size + i) % (MOST_REPLACEMENTS + 2));
        if (count <= MOST_REPLACEMENTS) {
            frame->replacement = rows;
            frame->replacement_count = count;
        }
    }
}

void fuzz_one(struct bytes input)
{
    struct capture capture;
    struct error err;
    if (capture_read(&capture, input, &err) == 0) {
        struct profile names = {0};
        uint32_t rows[MOST_REPLACEMENTS];
        make_names(&names, rows);
        for (uint32_t i = 0; i < capture.tables.count; i++)
            replace_frames(&capture, &capture.tables.items[i], rows);
        FUZZ_REQUIRE(capture_write(&capture, &names, false, fuzz_sink(), &err) == 0);
        FUZZ_REQUIRE(capture_write(&capture, &names, true, fuzz_sink(), &err) == 0);
        profile_free(&names);
    }
    capture_free(&capture);
}
