/* The containers and text helpers of formats/base. */
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/base/sink.h"
#include "formats/base/sort.h"
#include "formats/base/string_table.h"
#include "formats/base/text.h"
#include "tests/support/test.h"

TEST_EACH(sorting_is_stable, 12)
{
    struct row {
        uint64_t key;
        uint32_t position;
    } rows[2048];
    uint32_t count = 1U << _i;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (struct row){hash_words(i, 1) % 50, i};
    ck_assert(sort_by_key(rows, count, sizeof *rows));
    for (uint32_t i = 0; i < count; i++) {
        sum += rows[i].position;
        ck_assert_uint_eq(rows[i].key, hash_words(rows[i].position, 1) % 50);
        ck_assert(i == 0 ||
                  pair_key(rows[i - 1].key, rows[i - 1].position) < pair_key(rows[i].key, rows[i].position));
    }
    ck_assert_uint_eq(sum, (uint64_t)count * (count - 1) / 2);
}

TEST(equal_strings_get_one_number)
{
    struct string_table table = {0};
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 1; i <= 5000; i++)
            ck_assert_uint_eq(string_intern(&table, bytes_of(&i, sizeof i)), i);
    }
    ck_assert_uint_eq(string_intern_text(&table, ""), EMPTY_STRING);
    string_table_free(&table);
}

#define BAD REPLACEMENT_CHARACTER
static const char *const printable_cases[][2] = {
    {"größe 😀", "größe 😀"},
    {"a\nb\tc\r", "a b c "},
    {"\033[2J", BAD "[2J"},
    {"\xc2\x9b", BAD},                     /* the one-character form of ESC [ */
    {"\xc0\xaf", BAD BAD},                 /* overlong */
    {"\xed\xa0\x80", BAD BAD BAD},         /* a surrogate */
    {"\xf4\x90\x80\x80", BAD BAD BAD BAD}, /* past Unicode */
    {"x\xe2\x82", "x" BAD BAD},            /* cut short */
    {"\xff", BAD},
};

TEST_EACH(makes_text_printable, COUNT_OF(printable_cases))
{
    struct arena arena = {0};
    ck_assert_str_eq(text_printable(&arena, bytes_of_string(printable_cases[_i][0])), printable_cases[_i][1]);
    arena_free(&arena);
}

static const size_t stream_sizes[] = {0, 1, GZIP_BLOCK_SIZE, GZIP_BATCH_SIZE, 2 * GZIP_BATCH_SIZE + 77};

TEST_EACH(zlib_reads_back_the_gzip_stream, COUNT_OF(stream_sizes))
{
    size_t size = stream_sizes[_i];
    uint8_t *written = malloc(size + 1);
    uint8_t *read = malloc(size + 1);
    FILE *file = tmpfile();
    for (size_t i = 0; i < size; i++)
        written[i] = (uint8_t)(i / GZIP_BLOCK_SIZE % 2 ? i / 7 : hash_words(i, 0));
    struct sink out;
    struct error err;
    ck_assert_int_eq(sink_open(&out, fileno(file), true, 3, &err), 0);
    sink_write(&out, bytes_of(written, size));
    ck_assert_int_eq(sink_finish(&out, &err), 0);
    sink_free(&out);

    lseek(fileno(file), 0, SEEK_SET);
    gzFile stream = gzdopen(dup(fileno(file)), "rb");
    ck_assert_int_eq(gzread(stream, read, (unsigned)size + 1), (int)size);
    ck_assert_int_eq(gzclose(stream), Z_OK);
    ck_assert_int_eq(memcmp(written, read, size), 0);
    fclose(file);
    free(written);
    free(read);
}
