/* The rings are filled here as the kernel fills them, so no perf rights are needed. */
#include <pthread.h>
#include <sys/param.h>

#include "formats/perf/header.h"
#include "formats/perf/unwound.h"
#include "libsym/record/queue.h"
#include "libsym/record/ring.h"
#include "tests/support/test.h"

enum {
    RING_SIZE = 512,
    PROCESSORS = 3,
    WORD = sizeof(uint64_t),
    LONGEST = 24, /* words */
};

static struct ring_set set;
static struct perf_event_mmap_page controls[PROCESSORS];
static uint64_t memory[PROCESSORS][RING_SIZE / WORD];
static uint64_t unreported[PROCESSORS];

static struct {
    VECTOR(uint64_t) times;
    uint64_t lost;
} seen;

static void make_rings(void)
{
    for (int i = 0; i < PROCESSORS; i++)
        ck_assert(
            vector_push(&set.rings, (struct ring){&controls[i], (uint8_t *)memory[i], .size = RING_SIZE}));
}

static bool put_words(int processor, uint32_t type, uint64_t *words, size_t count)
{
    struct perf_event_mmap_page *control = &controls[processor];
    uint64_t head = control->data_head;
    if (head + count * WORD - __atomic_load_n(&control->data_tail, __ATOMIC_ACQUIRE) > RING_SIZE)
        return false;
    memcpy(words, &(struct perf_event_header){type, 0, (uint16_t)(count * WORD)}, WORD);
    for (size_t i = 0; i < count; i++)
        memory[processor][(head / WORD + i) % (RING_SIZE / WORD)] = words[i];
    __atomic_store_n(&control->data_head, head + count * WORD, __ATOMIC_RELEASE);
    return true;
}

/* Every word but the header holds the time. False if the record was lost. */
static bool put(int processor, uint32_t type, uint64_t time, size_t count)
{
    uint64_t words[LONGEST] = {[2] = unreported[processor], [4] = time};
    if (unreported[processor] && put_words(processor, PERF_RECORD_LOST, words, 6))
        unreported[processor] = 0;
    for (size_t i = 0; i < count; i++)
        words[i] = time;
    bool is_put = !unreported[processor] && put_words(processor, type, words, count);
    unreported[processor] += !is_put;
    return is_put;
}

static void see(void *context, struct bytes record, uint64_t time)
{
    (void)context;
    struct cursor in = cursor_over(record, false);
    uint32_t type = cursor_u32(&in);
    cursor_u16(&in);
    bool is_whole = cursor_u16(&in) == record.size;
    if (type == PERF_RECORD_LOST) {
        cursor_u64(&in);
        seen.lost += cursor_u64(&in);
        return;
    }
    while (cursor_left(&in))
        is_whole &= cursor_u64(&in) == time;
    if (!is_whole || !vector_push(&seen.times, time))
        ck_abort_msg("the record of time %d is not whole", (int)time);
}

static void expect_times_up_to(uint64_t last)
{
    ck_assert_uint_eq(seen.times.count, last);
    for (uint32_t i = 0; i < last; i++) {
        if (seen.times.items[i] != i + 1)
            ck_abort_msg("record %u has the time %d", i, (int)seen.times.items[i]);
    }
}

TEST(records_that_wrap_at_any_word_come_whole)
{
    make_rings();
    for (uint64_t time = 1; time <= 500; time++) {
        ck_assert(put(0, time % 2 ? PERF_RECORD_SAMPLE : PERF_RECORD_MMAP2, time, 5 + time % 19));
        if (time % 2 == 0)
            ring_drain(&set, see, NULL);
    }
    expect_times_up_to(500);
    ck_assert_uint_eq(controls[0].data_tail, controls[0].data_head);
}

TEST(processors_are_merged_by_time)
{
    make_rings();
    static const int processor_at[] = {2, 2, 0, 1, 0, 2, 1, 1, 0};
    for (size_t i = 0; i < COUNT_OF(processor_at); i++)
        put(processor_at[i], i % 3 ? PERF_RECORD_SAMPLE : PERF_RECORD_COMM, i + 1, 6);
    ring_drain(&set, see, NULL);
    expect_times_up_to(COUNT_OF(processor_at));
}

TEST(a_full_ring_loses_records_and_says_how_many_once_it_has_room)
{
    make_rings();
    for (uint64_t time = 1; time <= 10; time++)
        put(1, PERF_RECORD_SAMPLE, time, 16);
    ring_drain(&set, see, NULL);
    expect_times_up_to(RING_SIZE / (16 * WORD));
    ck_assert(put(1, PERF_RECORD_SAMPLE, 11, 16));
    ring_drain(&set, see, NULL);
    ck_assert_uint_eq(seen.lost + seen.times.count, 11);
}

TEST(a_header_that_makes_no_sense_costs_only_what_is_in_the_ring)
{
    make_rings();
    put(0, PERF_RECORD_SAMPLE, 1, 6);
    put(0, PERF_RECORD_SAMPLE, 9, 6);
    memory[0][6] = 0;
    ring_drain(&set, see, NULL);
    put(0, PERF_RECORD_SAMPLE, 2, 6);
    ring_drain(&set, see, NULL);
    expect_times_up_to(2);
}

enum {
    RACED_RECORDS = 20000,
};

static void *write_in_turns(void *unused)
{
    for (uint64_t time = 1; time <= RACED_RECORDS; time++) {
        int processor = (int)(time * time / 7 % PROCESSORS);
        while (!put(processor, PERF_RECORD_SAMPLE, time, 5)) {
            unreported[processor] = 0;
            sched_yield();
        }
    }
    return unused;
}

TEST(no_record_overtakes_one_that_was_written_before_it_while_the_rings_fill)
{
    make_rings();
    pthread_t writer;
    ck_assert_int_eq(pthread_create(&writer, NULL, write_in_turns, NULL), 0);
    while (seen.times.count < RACED_RECORDS) {
        ring_drain(&set, see, NULL);
        sched_yield();
    }
    pthread_join(writer, NULL);
    expect_times_up_to(RACED_RECORDS);
}

enum {
    LARGE_RECORD = 60000,
};

static void see_large(void *context, struct bytes records)
{
    (void)context;
    for (size_t offset = 0; offset < records.size; offset += LARGE_RECORD) {
        struct cursor in = cursor_over(bytes_from(records, offset), false);
        if (!vector_push(&seen.times, cursor_u64(&in)))
            return;
    }
}

TEST(the_queue_keeps_the_order_of_more_than_it_holds)
{
    struct queue queue;
    struct error err;
    ck_assert_int_eq(queue_start(&queue, see_large, NULL, &err), 0);
    for (uint64_t time = 1; time <= 3000; time++) {
        memcpy(queue_room(&queue), &time, sizeof time);
        queue_commit(&queue, LARGE_RECORD);
        if (time % 100 < 3)
            queue_flush(&queue);
    }
    queue_close(&queue);
    expect_times_up_to(3000);
}

TEST_EACH(a_copy_without_its_slack_reads_as_before, 10)
{
    enum {
        ROOM = 8 * WORD,
    };
    struct perf_event_attr attributes = {.sample_type = PERF_SAMPLE_STACK_USER};
    struct perf_file file = {0};
    struct error err;
    struct cursor no_ids = cursor_over(bytes_of("", 0), false);
    perf_add_event(&file, cursor_over(bytes_of(&attributes, sizeof attributes), false), no_ids, &err);
    uint64_t used = MIN((uint64_t)_i * 15 / 2, ROOM);
    uint64_t words[] = {0, ROOM, 1, 2, 3, 4, 5, 6, 7, 8, used};
    memcpy(words, &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, sizeof words}, WORD);
    uint8_t copy[sizeof words];
    size_t size = perf_copy_without_slack(&file, bytes_of(words, sizeof words), copy);
    struct cursor in = cursor_over(bytes_of(copy, size), false);
    struct perf_record record;
    struct perf_sample sample;
    ck_assert(perf_frame_record(&in, &record) == FRAMING_WHOLE && perf_read_sample(&file, &record, &sample));
    ck_assert(bytes_equal(sample.user_stack, bytes_of(&words[2], used)));
    ck_assert_int_eq(sample.is_stack_copy_full, used == ROOM);
    ck_assert(used == 0 || size <= used + 4 * (size_t)WORD);
    perf_file_free(&file);
}
