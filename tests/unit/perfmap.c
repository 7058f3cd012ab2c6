/* Perf maps as runtimes and people leave them, and text that only looks like one. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/base/vector.h"
#include "formats/perfmap/perfmap.h"
#include "tests/support/test.h"

static const struct {
    const char *map;
    const char *entries; /* ADDRESS+SIZE[name], and ~ if unterminated */
    unsigned skipped;
} maps[] = {
    {"0x00007F00AB 0X1F a b\n", "7f00ab+1f[a b]", 0},
    {"\xef\xbb\xbf 7f00\tb\tf \r\n\r\n \t\n7f10 b g\r\n", "7f00+b[f]7f10+b[g]", 0},
    {"7f00 8 \n7f10 8\n7f20 8 \xff\xfe\n", "7f00+8[]7f10+8[]7f20+8[\xff\xfe]", 0},
    {"7f00 8 py::f:/a\n\nb c\nd.py\n7f10 8 g\n", "7f00+8[py::f:/a\n\nb c\nd.py]7f10+8[g]", 0},
    {"7f00 8 JS:~a\nb x.js:1:2\nstray\n", "7f00+8[JS:~a\nb x.js:1:2]", 1},
    {"7f00 8 RegExp:a\nb\n\n", "7f00+8[RegExp:a\nb]", 0},
    {"7f00 8 py::f:/a.py\nstray\n7f10 8 g\nstray\n", "7f00+8[py::f:/a.py]7f10+8[g]", 2},
    {"7f00 8 py::f:/a\n7f1", "7f00+8[py::f:/a]", 1},
    {"7f00 8 f\r7f10 8 g\r", "7f00+8[f]7f10+8[g]", 0},
    {"7f00 8 f\n7f10 1", "7f00+8[f]", 1},
    {"7f00 8 f\n7f10 10 ", "7f00+8[f]", 1},
    {"7f00 8 f\n7f10 10 py::g", "7f00+8[f]7f10+10[py::g]~", 0},
    {"7f00 8 f\nffffffffffffffff 8 wraps\n", "7f00+8[f]", 1},
};

TEST_EACH(reads_each_spelling, COUNT_OF(maps))
{
    char found[256] = "";
    struct perfmap_reader reader;
    struct perfmap_entry entry;
    perfmap_reader_open(&reader, bytes_of_string(maps[_i].map));
    for (size_t used = 0; perfmap_reader_next(&reader, &entry); used = strlen(found))
        snprintf(found + used, sizeof found - used, "%" PRIx64 "+%" PRIx64 "[%.*s]%s", entry.address,
                 entry.size, (int)entry.name.size, entry.name.data, entry.is_unterminated ? "~" : "");
    ck_assert_str_eq(found, maps[_i].entries);
    ck_assert_uint_eq(reader.skipped_lines, maps[_i].skipped);
    ck_assert(perfmap_is_map(bytes_of_string(maps[_i].map)));
}

static const char *const others[] = {
    "",
    "A bad day for a profile.\nbe a face\n",
    "address,size,name\n7f00,10,f\n",
    "0000000000000000 A fixed_percpu_data\n0000000000001000 A cpu_debug_store\nffffffff81000000 T _text\n",
    "ffffffff82000000 D jiffies\nffffffff82000008 b count\n",
    "0000000000004010 B end\n0000000000004000 D data\n0000000000001040 T main\n",
    "cc1 812 10.5: 1 cpu-clock:\n\t7f0012 add (/bin/cc1)\n\t7f0034 main+0x4 (/bin/cc1)\n\n",
    "app;main;f 12\nface 3\ndecade 7\n",
};

TEST_EACH(other_text_is_no_map, COUNT_OF(others))
{
    ck_assert(!perfmap_is_map(bytes_of_string(others[_i])));
}
