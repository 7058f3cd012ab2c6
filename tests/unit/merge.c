/* Python frames among C frames. Stacks are spelt innermost first, with a character a frame. */
#include "libsym/python/native.h"
#include "tests/support/test.h"

enum {
    FRAME_SIZE = 0x100,
};

/* In `native`, L is a call of the evaluation loop, t is a trampoline, and a final $ is the root. In `python`,
 * a digit is the place of the C frame that holds the anchor, and - is a frame without one. The results call
 * the Python frames A, B and so on, and the gap ?. */
static const struct {
    const char *native;
    const char *python;
    const char *merged;
} cases[] = {
    {"aLbLc$", "113", "aABbCc$"},
    {"aLbLc$", "--", "aAbBc$"},
    {"aLtbLtc$", "14", "aAbBc$"},
    {"aebc$", "1", "aAbc$"}, /* the loop has no symbol */
    {"ab$", "", "ab$"},
    /* One more call of the loop than frames. */
    {"LaLbLc$", "24", "aAbBc$"},
    {"LaLbLc$", "--", "aAbBc$"},
    /* Unwinding fails early. */
    {"aLbc", "177", "aAbc?BC"},
    {"aLbc", "---", "aAbc?BC"},
    {"ab", "77", "ab?AB"},
    {"", "-", "?A"},
    {"aLb", "1", "aAb?"},
    /* The two stacks do not fit each other, so no order is made up. */
    {"aLbLc$", "---", "a?ABC"},
    {"aLbLcLd$", "-", "a?A"},
    {"abc$", "-", "?A"},
};

TEST_EACH(frames_are_interleaved_in_true_order, COUNT_OF(cases))
{
    struct native_stack native = {.is_whole = strchr(cases[_i].native, '$') != NULL};
    for (const char *at = cases[_i].native; *at; at++) {
        uint64_t bottom = (uint64_t)FRAME_SIZE * (native.frames.count + 1);
        struct native_frame frame = {(uint32_t)*at, bottom,     bottom + FRAME_SIZE,
                                     *at == 'L',    *at == 'L', *at == 't'};
        ck_assert(vector_push(&native.frames, frame));
    }
    python_frame_list python = {0};
    for (const char *at = cases[_i].python; *at; at++) {
        uint64_t anchor = *at == '-' ? 0 : (uint64_t)FRAME_SIZE * (*at - '0' + 1) + 8;
        struct python_frame frame = {.anchor = anchor, .site = 'A' + python.count};
        ck_assert(vector_push(&python, frame));
    }
    merged_list merged = {0};
    char spelt[16] = "";
    ck_assert(merge_stacks(&python, &native, &merged));
    for (uint32_t i = 0; i < merged.count; i++)
        spelt[i] = (char)(merged.items[i].kind == MERGED_GAP ? '?' : merged.items[i].row);
    ck_assert_str_eq(spelt, cases[_i].merged);
    vector_free(&merged);
    vector_free(&python);
    vector_free(&native.frames);
}
