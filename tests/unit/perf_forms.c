/* Writes random samples in each form of perf.data, and reads them back whole, cut and damaged. */
#include <zstd.h>

#include "formats/perf/sample.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

enum {
    SAMPLES = 40,
    EVENTS = 2,
    FIRST_ID = 100,
    CAPACITY = 32 << 10,
    FILE_HEADER_SIZE = 104,
    UNKNOWN_RECORD = 200,
    HOST_NAME = 3,
    UNKNOWN_FEATURE = 50,
    /* A form is any sum of these. */
    BIG_ENDIAN_FORM = 1,
    PIPE_FORM = 2,
    COMPRESSED_FORM = 4,
    VARIANT_FORM = 8, /* the second compressed type, and 32-bit feature words */
    FORMS = 16,
};

struct buffer {
    uint8_t data[CAPACITY];
    size_t size;
    bool is_big_endian;
};

struct truth {
    struct buffer file;
    unsigned seed;
    uint64_t addresses[SAMPLES];
    size_t ends[SAMPLES]; /* of each sample among the uncompressed records */
    size_t records_offset;
};

struct reading {
    bool is_open;
    int samples;
    int last;
    enum perf_ending ending;
    struct perf_losses losses;
};

static void put(struct buffer *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        out->data[out->size++] = (uint8_t)(value >> 8 * (out->is_big_endian ? width - 1 - i : i));
}

static void put_bytes(struct buffer *out, const void *data, size_t size)
{
    memcpy(out->data + out->size, data, size);
    out->size += size;
}

static void put_header(struct buffer *out, uint32_t type, size_t body_size)
{
    put(out, type, 4);
    put(out, 0, 2);
    put(out, 8 + body_size, 2);
}

static void put_attributes(struct buffer *out, int event, size_t size)
{
    size_t end = out->size + size;
    put(out, EVENT_TYPE_SOFTWARE, 4);
    put(out, size, 4);
    put(out, (uint64_t)event, 8);
    put(out, 1000, 8);
    put(out, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TIME | SAMPLE_CALL_CHAIN, 8);
    out->size = end;
}

static void put_sample(struct buffer *out, struct truth *truth, int number)
{
    size_t depth = (size_t)rand_r(&truth->seed) % 6;
    truth->addresses[number] = (uint64_t)rand_r(&truth->seed) << 12;
    put_header(out, RECORD_SAMPLE, 8 * (4 + depth));
    put(out, FIRST_ID + number % EVENTS, 8);
    put(out, truth->addresses[number], 8);
    put(out, (uint64_t)number, 8);
    put(out, depth, 8);
    while (depth--)
        put(out, (uint64_t)rand_r(&truth->seed), 8);
    truth->ends[number] = out->size;
}

/* Chunks end anywhere in a record, with a stored record between each two. */
static void put_chunks(struct buffer *out, const struct buffer *records, int form, unsigned *seed)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    for (size_t done = 0; done < records->size;) {
        uint8_t chunk[1024] = {0};
        struct bytes part = bytes_slice(bytes_of(records->data, records->size), done, 1 + rand_r(seed) % 300);
        ZSTD_outBuffer packed = {chunk, sizeof chunk, 0};
        ck_assert(
            !ZSTD_compressStream2(context, &packed, &(ZSTD_inBuffer){part.data, part.size, 0}, ZSTD_e_flush));
        size_t size = form & VARIANT_FORM ? (packed.pos + 7) / 8 * 8 : packed.pos;
        put_header(out, form & VARIANT_FORM ? RECORD_COMPRESSED2 : RECORD_COMPRESSED,
                   size + (form & VARIANT_FORM ? 8 : 0));
        put(out, packed.pos, form & VARIANT_FORM ? 8 : 0);
        put_bytes(out, chunk, size);
        put_header(out, RECORD_FINISHED_ROUND, 0);
        done += part.size;
    }
    ZSTD_freeCCtx(context);
}

static void put_records(struct buffer *out, struct truth *truth, int form)
{
    struct buffer records = {.is_big_endian = out->is_big_endian};
    for (int number = 0; number < SAMPLES; number++)
        put_sample(&records, truth, number);
    if (form & COMPRESSED_FORM)
        put_chunks(out, &records, form, &truth->seed);
    else
        put_bytes(out, records.data, records.size);
    put_header(out, UNKNOWN_RECORD, 0);
    put_header(out, RECORD_AUXTRACE, 8);
    put(out, records.size, 8);
    put_bytes(out, records.data, records.size); /* a payload that must not be taken for samples */
}

static void put_host_name(struct buffer *out)
{
    put(out, 4, 4);
    put_bytes(out, "box", 4);
}

static void put_pipe(struct truth *truth, const struct buffer *records, size_t attributes_size)
{
    struct buffer *out = &truth->file;
    put(out, 16, 8);
    for (int event = 0; event < EVENTS; event++) {
        put_header(out, RECORD_ATTRIBUTES, attributes_size + 8);
        put_attributes(out, event, attributes_size);
        put(out, FIRST_ID + event, 8);
    }
    truth->records_offset = out->size;
    put_bytes(out, records->data, records->size);
    for (int i = 0; i < 2; i++) {
        put_header(out, RECORD_FEATURE, 16);
        put(out, i ? UNKNOWN_FEATURE : HOST_NAME, 8);
        put_host_name(out);
    }
}

static void put_file(struct truth *truth, const struct buffer *records, size_t attributes_size, int form)
{
    struct buffer *out = &truth->file;
    size_t entry_size = attributes_size + 16;
    size_t table = FILE_HEADER_SIZE + 8 * EVENTS;
    truth->records_offset = table + EVENTS * entry_size;
    uint64_t words[] = {FILE_HEADER_SIZE,      entry_size,    table, EVENTS * entry_size,
                        truth->records_offset, records->size, 0,     0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put(out, words[i], 8);
    uint64_t features = 1 << HOST_NAME | UINT64_C(1) << UNKNOWN_FEATURE;
    put(out, features, form & VARIANT_FORM ? 4 : 8);
    put(out, features >> 32, form & VARIANT_FORM ? 4 : 0);
    out->size = FILE_HEADER_SIZE;
    for (int event = 0; event < EVENTS; event++)
        put(out, FIRST_ID + event, 8);
    for (int event = 0; event < EVENTS; event++) {
        put_attributes(out, event, attributes_size);
        put(out, FILE_HEADER_SIZE + 8 * event, 8);
        put(out, 8, 8);
    }
    put_bytes(out, records->data, records->size);
    size_t section = out->size + 32;
    for (int i = 0; i < 2; i++) {
        put(out, section, 8);
        put(out, 8, 8);
    }
    put_host_name(out);
}

static struct truth *make_recording(int form, unsigned seed)
{
    struct truth *truth = keep(calloc(1, sizeof *truth));
    struct buffer records = {.is_big_endian = form & BIG_ENDIAN_FORM};
    truth->seed = seed;
    truth->file.is_big_endian = records.is_big_endian;
    size_t attributes_size = 64 + 8 * (size_t)(rand_r(&truth->seed) % 20);
    put_records(&records, truth, form);
    put(&truth->file, UINT64_C(0x32454c4946524550), 8);
    if (form & PIPE_FORM)
        put_pipe(truth, &records, attributes_size);
    else
        put_file(truth, &records, attributes_size, form);
    return truth;
}

/* Fails the test unless each sample is a true one, and they come in order. */
static struct reading read_start(const struct truth *truth, size_t size)
{
    struct perf_file file;
    struct error err = {0};
    struct reading reading = {.last = -1};
    reading.is_open = perf_file_open(&file, bytes_of(truth->file.data, size), &err) == 0;
    struct perf_stream stream;
    struct perf_record record;
    struct perf_sample sample;
    perf_stream_start(&stream, &file);
    while (reading.is_open && perf_stream_next(&stream, &record, &err) > 0) {
        if (!perf_read_sample(&file, &record, &sample) || sample.stamp.time >= SAMPLES ||
            (int)sample.stamp.time <= reading.last || sample.address != truth->addresses[sample.stamp.time] ||
            sample.stamp.event != sample.stamp.time % EVENTS)
            ck_abort_msg("a wrong sample after number %d, in %zu bytes", reading.last, size);
        reading.last = (int)sample.stamp.time;
        reading.samples++;
    }
    if (reading.is_open == (err.message[0] != '\0'))
        ck_abort_msg("in %zu bytes: '%s'", size, err.message);
    reading.ending = file.ending;
    reading.losses = file.losses;
    perf_stream_free(&stream);
    perf_file_free(&file);
    return reading;
}

TEST_EACH(reads_back_every_form, FORMS)
{
    for (unsigned seed = 1; seed <= 20; seed++) {
        const struct truth *truth = make_recording(_i, seed);
        struct reading reading = read_start(truth, truth->file.size);
        ck_assert_int_eq(reading.samples, SAMPLES);
        ck_assert_int_eq(reading.ending, ENDING_WHOLE);
        ck_assert_uint_eq(reading.losses.unknown_records.total, 1);
        ck_assert_uint_eq(reading.losses.unknown_records.numbers[0], UNKNOWN_RECORD);
        ck_assert_uint_eq(reading.losses.gaps + reading.losses.cut_bytes + reading.losses.undecodable_bytes,
                          0);
        struct perf_file file;
        struct error err;
        ck_assert(!perf_file_open(&file, bytes_of(truth->file.data, truth->file.size), &err));
        ck_assert_pstr_eq(file.features.host_name, "box");
        ck_assert_uint_eq(file.features.unknown.total, 1);
        ck_assert_uint_eq(file.features.unknown.numbers[0], UNKNOWN_FEATURE);
        ck_assert_str_eq(file.events.items[1].name, "task-clock");
        ck_assert_ptr_null(perf_infer_architecture(&file));
        perf_file_free(&file);
    }
}

TEST_EACH(any_prefix_gives_its_whole_samples_or_an_error, FORMS)
{
    const struct truth *truth = make_recording(_i, 100 + _i);
    int whole = 0;
    for (size_t size = 0; size < truth->file.size; size++) {
        struct reading reading = read_start(truth, size);
        while (whole < SAMPLES && truth->records_offset + truth->ends[whole] <= size)
            whole++;
        bool is_right = reading.is_open || size < truth->records_offset;
        is_right &= reading.samples == (_i & COMPRESSED_FORM ? reading.last + 1 : whole);
        is_right &= !reading.is_open || _i & PIPE_FORM || reading.ending != ENDING_WHOLE;
        if (!is_right || reading.losses.gaps)
            ck_abort_msg("%d samples in %zu bytes", reading.samples, size);
    }
}

TEST_EACH(resumes_after_a_damaged_header, COMPRESSED_FORM)
{
    for (int victim = 1; victim < SAMPLES - 5; victim++) {
        struct truth *truth = make_recording(_i, (unsigned)victim);
        size_t offset = truth->records_offset + truth->ends[victim - 1];
        memset(truth->file.data + offset, victim % 2 ? 0 : 0xee, 8);
        struct reading reading = read_start(truth, truth->file.size);
        ck_assert_int_eq(reading.samples, SAMPLES - 1);
        ck_assert_uint_eq(reading.losses.gaps, 1);
        ck_assert_uint_eq(reading.losses.first_gap_offset, offset);
    }
}

TEST(decodes_nothing_that_depends_on_a_lost_chunk)
{
    struct truth *truth = make_recording(COMPRESSED_FORM, 1);
    memset(truth->file.data + truth->records_offset, 0, 8);
    struct reading reading = read_start(truth, truth->file.size);
    ck_assert_int_eq(reading.samples, 0);
    ck_assert_uint_gt(reading.losses.undecodable_bytes, 0);
}

/* One chunk, without its last `missing` bytes, of `blocks` zstd blocks that each hold `contents`. */
static void make_one_chunk(struct truth *truth, struct bytes contents, int blocks, size_t missing)
{
    uint8_t chunk[CAPACITY - 1024];
    ZSTD_outBuffer packed = {chunk, sizeof chunk, 0};
    ZSTD_CCtx *context = ZSTD_createCCtx();
    while (blocks--) {
        if (ZSTD_compressStream2(context, &packed, &(ZSTD_inBuffer){contents.data, contents.size, 0},
                                 ZSTD_e_flush))
            ck_abort_msg("the chunk is too large");
    }
    ZSTD_freeCCtx(context);
    truth->file.size = truth->records_offset;
    put_header(&truth->file, RECORD_COMPRESSED, packed.pos);
    put_bytes(&truth->file, chunk, packed.pos - missing);
}

TEST(keeps_the_whole_blocks_of_a_cut_chunk)
{
    struct truth *truth = make_recording(PIPE_FORM, 1);
    struct bytes samples = bytes_of(truth->file.data + truth->records_offset, truth->ends[SAMPLES - 1]);
    make_one_chunk(truth, samples, 2, 1);
    struct reading reading = read_start(truth, truth->file.size);
    ck_assert_int_eq(reading.samples, SAMPLES);
    ck_assert_uint_gt(reading.losses.cut_bytes, 0);
}

TEST(empty_chunks_are_not_damage)
{
    struct truth *truth = make_recording(PIPE_FORM | COMPRESSED_FORM, 1);
    for (int i = 0; i < 40; i++)
        put_header(&truth->file, RECORD_COMPRESSED, 0);
    struct reading reading = read_start(truth, truth->file.size);
    ck_assert_int_eq(reading.samples, SAMPLES);
    ck_assert_uint_eq(reading.losses.undecodable_bytes, 0);
}

TEST(refuses_a_flood_of_compressed_records)
{
    struct buffer rounds = {0};
    while (rounds.size < CAPACITY)
        put_header(&rounds, RECORD_FINISHED_ROUND, 0);
    struct truth *truth = make_recording(PIPE_FORM, 1);
    make_one_chunk(truth, bytes_of(rounds.data, rounds.size), 500, 0);
    struct perf_file file;
    struct perf_stream stream;
    struct perf_record record;
    struct error err;
    ck_assert(!perf_file_open(&file, bytes_of(truth->file.data, truth->file.size), &err));
    perf_stream_start(&stream, &file);
    ck_assert_int_eq(perf_stream_next(&stream, &record, &err), -1);
    expect_contains(err.message, "which is the limit");
    perf_stream_free(&stream);
    perf_file_free(&file);
}
