/* The jitdump reader on streams whose true records are known, damaged as forks, kills and disks do it. */
#include <stdio.h>

#include "formats/jitdump/reader.h"
#include "tests/support/test.h"

enum {
    BLOCK = 4096,
    FUNCTIONS = 110,
    RECORDS = 2 * FUNCTIONS,
    PAIR_SIZES = 230, /* more than the bytes of any function's two records */
    UNWIND_SIZE = 80,
    PLAIN_PAIR_SIZE = 165, /* with a seed of 0 */
    AIMED_BLOCKS = 3,
};

struct file {
    uint8_t data[16 * BLOCK];
    size_t size;
    bool swapped;
};

struct style {
    unsigned header_size;
    unsigned seed; /* 0 gives names of one length, so that blocks start alike */
    bool swapped;
    bool wide;
    bool lacks_code;
    bool ends_in_zeros;             /* each record does, as in CPython 3.15, and a load starts with them */
    unsigned padding[AIMED_BLOCKS]; /* of one name in each of the first blocks */
};

static struct file stream;
static struct file file;
static size_t starts[RECORDS + 1];

static void put(struct file *target, uint64_t value, unsigned width)
{
    for (unsigned i = 0; i < width; i++)
        target->data[target->size++] = (uint8_t)(value >> 8 * (target->swapped ? width - 1 - i : i));
}

static void fill(struct file *target, int value, size_t count)
{
    memset(target->data + target->size, value, count);
    target->size += count;
}

static void put_start(struct file *target, uint32_t type, size_t size, unsigned number)
{
    put(target, type, 4);
    put(target, size, 4);
    put(target, UINT64_C(5000000000000) + UINT64_C(1777) * number, 8);
}

static void put_unwind(unsigned number, struct style style)
{
    put_start(&stream, JITDUMP_UNWIND, UNWIND_SIZE, number);
    put(&stream, 40, 8);
    put(&stream, 20, 8);
    put(&stream, 40, 8);
    for (unsigned i = 0; i < 9; i++)
        put(&stream, UINT64_C(4) * i, 4);
    put(&stream, style.ends_in_zeros ? 0 : 0xffffffd0, 4);
}

static void put_load(unsigned number, struct style style)
{
    char name[80 + PLAIN_PAIR_SIZE];
    int width = style.seed ? 3 + (int)(hash_words(style.seed, number) % 30) : 3;
    if (number % 50 == 21 && number / 50 < AIMED_BLOCKS)
        width += (int)style.padding[number / 50];
    size_t length = (size_t)snprintf(name, sizeof name, "py::f%0*u:/srv/job.py", width, number) + 1;
    put_start(&stream, JITDUMP_LOAD, 56 + length + (style.wide ? 8 : 0) + (style.lacks_code ? 0 : 8), number);
    put(&stream, 812, 4);
    if (style.wide)
        fill(&stream, 0xa5, 4);
    put(&stream, 812, style.wide ? 8 : 4);
    put(&stream, UINT64_C(0x7f1234560000) + UINT64_C(16) * number, 8);
    put(&stream, UINT64_C(0x7f1234560000) + UINT64_C(16) * number, 8);
    put(&stream, 8, 8);
    put(&stream, number, 8);
    memcpy(stream.data + stream.size, name, length);
    stream.size += length;
    if (style.ends_in_zeros)
        put(&stream, UINT64_C(0x2100c89c6d01) + ((uint64_t)number << 32), 8);
    else if (!style.lacks_code)
        put(&stream, UINT64_C(0xc35dd1ffe5894855), 8);
}

static void write_stream(struct style style)
{
    stream.size = 0;
    file.size = 0;
    file.swapped = stream.swapped = style.swapped;
    put(&stream, JITDUMP_MAGIC, 4);
    put(&stream, 1, 4);
    put(&stream, JITDUMP_HEADER_SIZE + style.header_size, 4);
    put(&stream, 0, 8);
    put(&stream, 812, 4);
    fill(&stream, 0, JITDUMP_HEADER_SIZE + style.header_size - stream.size);
    for (unsigned i = 0; i < RECORDS; i++) {
        starts[i] = stream.size;
        if (i % 2)
            put_load(i, style);
        else
            put_unwind(i, style);
    }
    starts[RECORDS] = stream.size;
}

static void flush(size_t from, size_t to)
{
    memcpy(file.data + file.size, stream.data + from, to - from);
    file.size += to - from;
}

/* Fails if any record was not written so, or is out of order. */
static struct jitdump_contents read_back(enum jit_layout layout)
{
    struct arena arena = {0};
    struct jitdump_reader reader;
    struct jitdump_record record;
    struct error err;
    if (jitdump_reader_open(&reader, bytes_of(file.data, file.size), layout, &arena, &err))
        ck_abort_msg("%s", err.message);
    for (unsigned next = 0; jitdump_reader_next(&reader, &record);) {
        if (record.type >= JITDUMP_TYPE_COUNT)
            continue;
        unsigned expected = next;
        while (next < RECORDS && !bytes_equal(record.bytes, bytes_of(stream.data + starts[next],
                                                                     starts[next + 1] - starts[next])))
            next++;
        if (next == RECORDS || (next != expected && !record.follows_gap))
            ck_abort_msg("the record at %zu is false, or follows a silent loss", (size_t)record.offset);
        next++;
    }
    jitdump_reader_free(&reader);
    arena_free(&arena);
    return reader.contents;
}

static uint64_t records_in(struct jitdump_contents contents)
{
    return contents.counts[JITDUMP_LOAD] + contents.counts[JITDUMP_UNWIND];
}

static void expect_nothing_lost(const char *how, unsigned shift)
{
    struct jitdump_contents contents = read_back(JIT_LAYOUT_DETECT);
    if (records_in(contents) != RECORDS || contents.gaps != contents.fork_gaps || contents.cut_bytes ||
        contents.unknown_records)
        ck_abort_msg("%s, shifted by %u: %d records, %d gaps, %d from forks", how, shift,
                     (int)records_in(contents), (int)contents.gaps, (int)contents.fork_gaps);
    file.size = 0;
}

/* Where the buffer ends for a fork after `skipped` more functions than the one that block `block` cuts. */
static size_t fork_point(size_t block, unsigned skipped)
{
    unsigned record = 0;
    while (starts[record] <= block * BLOCK)
        record += 2;
    return starts[record + 2 * skipped];
}

/* The last place for a fork before block `block` starts. */
static size_t last_fork_point(size_t block)
{
    unsigned record = 0;
    while (starts[record + 2] <= block * BLOCK)
        record += 2;
    return starts[record];
}

static void flush_child(size_t block, unsigned skipped)
{
    flush(block * BLOCK, fork_point(block, skipped));
}

static void flush_blocks(size_t from, size_t to)
{
    flush(from * BLOCK, to ? to * BLOCK : stream.size);
}

static struct style style_of(int round, unsigned shift)
{
    return (struct style){.header_size = shift,
                          .seed = (unsigned)round / 2,
                          .swapped = round % 4 == 1,
                          .wide = round % 4 == 3,
                          .ends_in_zeros = round >= 14};
}

TEST_EACH(a_fork_loses_nothing_wherever_the_block_ends, 20)
{
    for (unsigned shift = 0; shift < PAIR_SIZES; shift++) {
        write_stream(style_of(_i, shift));
        for (unsigned skipped = 0; skipped < 12; skipped += 1 + 2 * skipped) {
            for (size_t block = 0; block < 2; block++) {
                for (size_t flushed = 1; flushed < 4; flushed++) {
                    flush_blocks(0, flushed);
                    flush_child(block, skipped);
                    flush_blocks(flushed, 0);
                    expect_nothing_lost("one child", shift);
                }
            }
        }
    }
}

/* Its copy then repeats the very records that the reader is still in doubt about. */
TEST_EACH(a_fork_just_before_the_block_is_full, 20)
{
    for (unsigned shift = 0; shift < PAIR_SIZES; shift++) {
        write_stream(style_of(_i, shift));
        unsigned last = 0;
        while (starts[last + 2] <= (size_t)2 * BLOCK)
            last += 2;
        for (unsigned choice = 0; choice < 4; choice++) {
            flush_blocks(0, 2);
            for (unsigned child = 0; child <= choice / 2; child++)
                flush(BLOCK, starts[last - 2 * ((choice + child) % 2)]);
            flush_blocks(2, 0);
            expect_nothing_lost("a late child", shift);
        }
    }
}

TEST_EACH(several_children_each_insert_a_copy, 20)
{
    for (unsigned shift = 0; shift < PAIR_SIZES; shift++) {
        write_stream(style_of(_i, shift));
        for (size_t block = 1; block < 4; block++) {
            flush_blocks(block - 1, block);
            for (unsigned child = 0; child < 3; child++) {
                uint64_t choice = hash_words(shift * 16 + (unsigned)_i, block * 3 + child);
                flush_child(block - choice % 2, choice / 2 % 3);
            }
        }
        flush_blocks(3, 0);
        flush_child(3, 2);
        expect_nothing_lost("many children", shift);
    }
}

/* Writes a stream whose blocks 1 to 3 start so many bytes into a function's two records. */
static void write_aimed_stream(unsigned first, unsigned second, unsigned third)
{
    unsigned aims[AIMED_BLOCKS] = {first, second, third};
    struct style style = {.ends_in_zeros = true};
    unsigned before = JITDUMP_HEADER_SIZE;
    for (unsigned i = 0; i < AIMED_BLOCKS; i++) {
        style.padding[i] = ((i + 1) * BLOCK - before - aims[i]) % PLAIN_PAIR_SIZE;
        before += style.padding[i];
    }
    write_stream(style);
    ck_assert_uint_eq(starts[2] - starts[0], PLAIN_PAIR_SIZE);
}

/* The copy starts in the header of a load, which the bytes before the copy complete. */
TEST_EACH(a_copy_makes_no_record_of_the_bytes_before_it, JITDUMP_RECORD_HEADER_SIZE)
{
    for (unsigned place = 0; place < PLAIN_PAIR_SIZE; place++) {
        write_aimed_stream(UNWIND_SIZE + (unsigned)_i, place, 0);
        flush_blocks(0, 2);
        flush_child(1, 3);
        flush_blocks(2, 0);
        expect_nothing_lost("a copy from a header", place);
        flush_blocks(0, 1);
        flush(BLOCK, last_fork_point(2));
        flush_blocks(1, 2);
        flush_child(1, 3);
        flush_blocks(2, 0);
        expect_nothing_lost("the same, after a long copy", place);
    }
}

/* The zeros and the start of the next block are together the start of an earlier block. */
TEST_EACH(a_copy_of_zeros_is_not_taken_for_a_longer_one, 2)
{
    unsigned zeros = 1 + (unsigned)_i;
    for (unsigned place = 0; place < PLAIN_PAIR_SIZE; place++) {
        write_aimed_stream(place, PLAIN_PAIR_SIZE - zeros, place + zeros);
        flush_blocks(0, 3);
        flush_child(2, 0);
        flush_blocks(3, 0);
        expect_nothing_lost("a copy of zeros", place);
    }
}

TEST_EACH(a_tail_of_zeros_is_not_sought_in_the_next_copy, 2)
{
    for (unsigned place = 0; place < PLAIN_PAIR_SIZE; place++) {
        write_aimed_stream(place, UNWIND_SIZE - 3, PLAIN_PAIR_SIZE - 1 - (unsigned)_i);
        flush_blocks(0, 3);
        flush_child(3, 0);
        flush_child(1, 2);
        flush_blocks(3, 0);
        expect_nothing_lost("a tail of zeros", place);
    }
}

/* Block 1 starts in unwind rules that read as a record, whose size reaches the end of the file. */
TEST(the_start_of_a_copy_is_not_taken_for_the_last_record)
{
    write_aimed_stream(40, 0, 0);
    size_t size = stream.size;
    stream.size = BLOCK;
    put_start(&stream, JITDUMP_LINES, fork_point(1, 5) - BLOCK + size - BLOCK, 0);
    fill(&stream, 0, 16);
    stream.size = size;
    flush_blocks(0, 1);
    flush_child(1, 3);
    flush_child(1, 5);
    flush_blocks(1, 0);
    expect_nothing_lost("a copy like a record", 0);
}

TEST(a_copy_that_is_not_recognised_costs_no_later_record)
{
    write_stream((struct style){.seed = 2});
    flush(0, starts[20]);
    flush_child(0, 2);
    flush(starts[11] - 30, starts[20]);
    flush(starts[20], (size_t)2 * BLOCK);
    flush_child(1, 3);
    flush_blocks(2, 0);
    struct jitdump_contents contents = read_back(JIT_LAYOUT_DETECT);
    ck_assert_uint_eq(contents.spliced_records, 1);
    ck_assert_uint_eq(records_in(contents), RECORDS);
}

TEST_EACH(a_record_whose_tail_never_came_gets_no_name, 8)
{
    for (unsigned shift = 0; shift < PAIR_SIZES; shift++) {
        write_stream(style_of(_i, shift));
        flush_blocks(0, 2);
        flush_child(1, 3);
        struct jitdump_contents contents = read_back(JIT_LAYOUT_DETECT);
        ck_assert_uint_eq(starts[records_in(contents)] + contents.cut_bytes, (size_t)2 * BLOCK);
        ck_assert_uint_eq(contents.gaps, contents.fork_gaps);
    }
}

TEST_EACH(a_cut_tail_is_not_a_gap, 4)
{
    write_stream((struct style){.seed = 1, .lacks_code = _i / 2});
    for (size_t size = starts[40]; size < starts[50]; size++) {
        if (_i % 2 && memchr(stream.data + size, _i / 2 ? 0 : 0xc3, _i / 2 ? 1 : 8))
            continue; /* the name is whole, and zeros are as good as code or a NUL */
        file.size = 0;
        flush(0, size);
        fill(&file, 0, _i % 2 ? BLOCK : 0);
        struct jitdump_contents contents = read_back(JIT_LAYOUT_DETECT);
        ck_assert_uint_eq(contents.gaps, 0);
        ck_assert_uint_gt(starts[records_in(contents) + 1], size);
        ck_assert_uint_eq(starts[records_in(contents)] + contents.cut_bytes, file.size);
    }
}

TEST(junk_between_records_costs_no_record)
{
    write_stream((struct style){.seed = 2});
    for (unsigned record = 0; record < RECORDS; record++) {
        file.size = 0;
        flush(0, starts[record]);
        fill(&file, record % 3 ? 0xee : 0, 1 + record);
        flush(starts[record], stream.size);
        struct jitdump_contents contents = read_back(JIT_LAYOUT_DETECT);
        ck_assert_uint_eq(records_in(contents), RECORDS);
        ck_assert_uint_eq(contents.gaps, 1);
        ck_assert_uint_eq(contents.gap_bytes, 1 + record);
        ck_assert_uint_eq(contents.first_gap_offset, starts[record]);
    }
}

TEST(a_record_that_lost_its_end_is_dropped)
{
    write_stream((struct style){.seed = 3});
    for (size_t size = starts[11] + 1; size < starts[12]; size++) {
        file.size = 0;
        flush(0, size);
        flush(starts[12], stream.size);
        ck_assert_uint_eq(records_in(read_back(JIT_LAYOUT_DETECT)), RECORDS - 1);
    }
}

TEST(repeated_records_are_dropped)
{
    write_stream((struct style){.seed = 4});
    flush(0, starts[20]);
    flush(starts[10], stream.size);
    struct jitdump_contents contents = read_back(JIT_LAYOUT_DETECT);
    ck_assert_uint_eq(records_in(contents), RECORDS);
    ck_assert_uint_eq(contents.duplicate_records, 10);
    ck_assert_uint_eq(contents.gaps, 0);
}

TEST_EACH(an_unknown_type_needs_a_successor, 2)
{
    write_stream((struct style){.seed = 5});
    flush(0, starts[20]);
    put_start(&file, 77, 24, 20);
    fill(&file, 0xee, _i ? 8 : 11);
    flush(starts[20], stream.size);
    struct jitdump_contents contents = read_back(JIT_LAYOUT_DETECT);
    ck_assert_uint_eq(records_in(contents), RECORDS);
    ck_assert_uint_eq(contents.unknown_records, _i);
    ck_assert_uint_eq(contents.gaps, !_i);
}

TEST_EACH(a_wrongly_forced_layout_gives_gaps, 4)
{
    write_stream((struct style){.seed = 6, .wide = _i % 2, .lacks_code = _i / 2});
    flush(0, stream.size);
    struct jitdump_contents contents = read_back(_i % 2 ? JIT_LAYOUT_STANDARD : JIT_LAYOUT_WIDE_TID);
    ck_assert_uint_eq(contents.counts[JITDUMP_LOAD], 0);
    ck_assert_uint_gt(contents.gaps, contents.fork_gaps);
    ck_assert_uint_eq(contents.cut_bytes, 0);
}
