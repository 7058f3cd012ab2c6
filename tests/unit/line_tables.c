/* The lines of instructions, against what each version of CPython says of its own table. */
#include "formats/cpython/line_table.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#include <stdlib.h>

enum {
    TABLE_COUNT = 6,
};

static struct bytes read_hex(char **at)
{
    size_t size = strcspn(++*at, " ") / 2;
    uint8_t *data = keep(malloc(size));
    for (size_t i = 0; i < size; i++, *at += 2)
        data[i] = (uint8_t)strtoul(text("%.2s", *at), NULL, 16);
    return bytes_of(data, size);
}

TEST_EACH(each_instruction_has_the_interpreters_line, TABLE_COUNT)
{
    char *at = read_file(source_path("testdata/python/line-tables.txt"), NULL);
    for (int skipped = 0; skipped < _i; skipped++)
        at += strcspn(at, "\n") + 1;
    unsigned minor_version = (unsigned)strtoul(at, &at, 10);
    uint32_t first_line = (uint32_t)strtoul(at, &at, 10);
    struct bytes table = read_hex(&at);
    int64_t offset = 0;
    for (; *at == ' '; offset += 2) {
        uint32_t line = (uint32_t)strtoul(at, &at, 10);
        ck_assert_uint_eq(cpython_line_at(minor_version, table, first_line, offset), line);
    }
    ck_assert_int_gt(offset, 256);
    ck_assert_uint_eq(cpython_line_at(minor_version, table, first_line, -2), first_line);
}
