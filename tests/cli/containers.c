/* Inputs that are wrapped, cut, or not recordings at all. */
#include "tests/cli/cli.h"

#include <zstd.h>

static void write_zstd(const char *path, const char *source)
{
    size_t size;
    const char *contents = read_file(source, &size);
    void *packed = keep(malloc(ZSTD_compressBound(size)));
    write_file(path, packed, ZSTD_compress(packed, ZSTD_compressBound(size), contents, size, 3));
}

TEST(reads_through_gzip_and_zstd)
{
    write_plain_recording();
    succeed("head -c 300 perf.data >a && tail -c +301 perf.data >b && gzip -c a b >two.gz");
    write_zstd("a.zst", "a");
    write_zstd("b.zst", "b");
    ck_assert_str_eq(output_of("jd2fold --strict two.gz"), PLAIN_STACKS);
    ck_assert_str_eq(output_of("cat a.zst b.zst | jd2fold --strict -"), PLAIN_STACKS);
    ck_assert_str_eq(output_of("head -c 512 /dev/zero | cat two.gz - | jd2fold --strict -"), PLAIN_STACKS);
    run_expecting(2, "jd2fold two.gz -o two.gz");
}

TEST(salvages_a_cut_wrapping)
{
    write_plain_recording();
    struct outcome outcome = succeed("gzip <perf.data | head -c -9 | jd2fold -");
    ck_assert_str_eq(outcome.output, PLAIN_STACKS);
    expect_contains(outcome.messages, "[compression-damaged]");
}

TEST(keeps_the_zstd_blocks_before_a_damaged_one)
{
    write_plain_recording();
    size_t size;
    const char *contents = read_file("perf.data", &size);
    struct bytes frame = {0};
    bytes_append(&frame, "\x28\xb5\x2f\xfd\x00\x58", 6);
    bytes_fill(&frame, 0, 3);
    bytes_patch(&frame, 6, size << 3, 3); /* a block that holds its bytes as they are */
    bytes_append(&frame, contents, size);
    bytes_append(&frame, "\x25\x00\x00\xff\xff\xff\xff", 7);
    write_file("damaged.zst", frame.data, frame.size);
    struct outcome outcome = succeed("jd2fold damaged.zst");
    ck_assert_str_eq(outcome.output, PLAIN_STACKS);
    expect_contains(outcome.messages, "[compression-damaged]");
}

TEST(salvages_a_file_that_lacks_its_end)
{
    write_plain_recording();
    struct outcome outcome = succeed("head -c -1 perf.data | jd2fold -");
    ck_assert_str_eq(outcome.output, PLAIN_STACKS);
    expect_contains(outcome.messages, "[recording-truncated]");
}

TEST(refuses_a_huge_zstd_window)
{
    write_file("wide.zst", "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x", 10);
    expect_contains(run_expecting(1, "jd2fold wide.zst").messages, "window of more than 128 MiB");
}

static const struct {
    const char *contents;
    const char *message;
} others[] = {
    {"# To display the header\n#\n# Samples: 1K of event 'cpu-clock'\n", "`perf report`"},
    {"{\"meta\":{\"version\":30}}", "Gecko format"},
    {"\xff\xfem", "UTF-16"},
    {"PERFFILE", "PERFFILE format"},
};

TEST_EACH(says_what_another_file_is, COUNT_OF(others))
{
    write_text("input", others[_i].contents);
    expect_contains(run_expecting(1, "jd2fold input").messages, others[_i].message);
    expect_contains(run_expecting(1, "gzip <input | jd2fold -").messages, others[_i].message);
}
