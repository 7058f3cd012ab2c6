/* Decodes samples. Each event has its own choice of fields, so the event is found first, by its id. */
#include "formats/perf/sample.h"

enum {
    WORD = sizeof(uint64_t),
    BRANCH_ENTRY_SIZE = 3 * WORD,
    REGISTERS_ABI_32 = 1 << 0,
    REGISTERS_ABI_64 = 1 << 1,
    REGISTERS_ABI_SIMD = 1 << 2,
    MOST_SIMD_REGISTERS = 64,  /* a mask of one word chooses them */
    WIDEST_SIMD_REGISTER = 64, /* words; twice the most of Arm's SVE */
};

static size_t size_of_fields(uint64_t fields, uint64_t wanted)
{
    size_t size = 0;
    for (uint64_t left = fields & wanted; left; left &= left - 1)
        size += WORD;
    return size;
}

/* perf makes sure that all events keep the id in the same place, so the first one's layout serves. */
static uint32_t event_of_sample(const struct perf_file *file, struct cursor in)
{
    if (file->events.count <= 1)
        return file->events.count - 1;
    uint64_t fields = file->events.items[0].sample_fields;
    if (!(fields & (SAMPLE_IDENTIFIER | SAMPLE_ID)) || file->event_by_id.count == 0)
        return 0;
    if (!(fields & SAMPLE_IDENTIFIER))
        cursor_skip(&in, size_of_fields(fields, SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDRESS));
    uint64_t id = cursor_u64(&in);
    uint32_t event = index_map_get(&file->event_by_id, id, 0);
    return event == NO_INDEX && id == 0 ? 0 : event;
}

/* Records that perf makes up itself have an id of 0, and the first event's layout. */
static uint32_t event_of_trailer(const struct perf_file *file, struct cursor in)
{
    uint64_t fields = file->events.items[0].sample_fields;
    if (file->events.count == 1 || !(fields & (SAMPLE_IDENTIFIER | SAMPLE_ID)))
        return 0;
    size_t after = fields & SAMPLE_IDENTIFIER ? 0 : size_of_fields(fields, SAMPLE_STREAM_ID | SAMPLE_CPU);
    cursor_skip(&in, cursor_left(&in) - after - WORD);
    uint32_t event = index_map_get(&file->event_by_id, cursor_u64(&in), 0);
    return event == NO_INDEX ? 0 : event;
}

static void read_thread_and_time(struct cursor *in, uint64_t fields, struct perf_stamp *stamp)
{
    stamp->pid = fields & SAMPLE_TID ? (int32_t)cursor_u32(in) : -1;
    stamp->tid = fields & SAMPLE_TID ? (int32_t)cursor_u32(in) : -1;
    stamp->time = fields & SAMPLE_TIME ? cursor_u64(in) : 0;
}

/* A group has its times before its members, and a single counter between its value and its id. */
static struct cursor read_counters(struct cursor *in, uint64_t read_fields)
{
    size_t times_size = size_of_fields(read_fields, READ_TIME_ENABLED | READ_TIME_RUNNING);
    size_t member_size = WORD + size_of_fields(read_fields, READ_ID | READ_LOST);
    if (!(read_fields & READ_GROUP))
        return cursor_part(in, member_size + times_size);
    uint64_t count = cursor_u64(in);
    cursor_skip(in, times_size);
    return cursor_items(in, count, member_size);
}

bool perf_next_counter(struct cursor *counters, uint64_t read_fields, struct perf_counter *counter)
{
    counter->value = cursor_u64(counters);
    if (!(read_fields & READ_GROUP))
        cursor_skip(counters, size_of_fields(read_fields, READ_TIME_ENABLED | READ_TIME_RUNNING));
    counter->id = read_fields & READ_ID ? cursor_u64(counters) : 0;
    cursor_skip(counters, size_of_fields(read_fields, READ_LOST));
    return !cursor_overran(counters);
}

/* The usual layout of the tracepoint is taken on trust if the thread's own id is where it should be. */
enum switch_sign perf_switch_sign(const struct perf_sample *sample)
{
    enum {
        USUAL_SIZE = 68,
        PREVIOUS_TID_OFFSET = 24,
        BLOCKED_STATES = 0xff,
    };
    struct cursor in = cursor_over(bytes_from(sample->raw, PREVIOUS_TID_OFFSET), sample->call_chain.swapped);
    int32_t tid = (int32_t)cursor_u32(&in);
    cursor_skip(&in, sizeof(uint32_t)); /* its priority */
    uint64_t state = cursor_u64(&in);
    if (sample->raw.size != USUAL_SIZE || tid != sample->stamp.tid)
        return NOT_A_SWITCH;
    return state & BLOCKED_STATES ? SIGN_OF_BLOCKING : SIGN_OF_PREEMPTION;
}

static struct cursor read_branches(struct cursor *in, uint64_t branch_fields)
{
    uint64_t count = cursor_u64(in);
    cursor_skip(in, size_of_fields(branch_fields, BRANCH_HARDWARE_INDEX));
    struct cursor branches = cursor_items(in, count, BRANCH_ENTRY_SIZE);
    if (branch_fields & BRANCH_COUNTERS)
        cursor_array(in, count, WORD);
    return branches;
}

/* Whether `bits` are all known. If not, they are the sample's obstacle. */
static bool knows(struct perf_sample *sample, enum perf_obstacle obstacle, uint64_t bits, uint64_t known)
{
    if (!(bits & ~known))
        return true;
    sample->obstacle = obstacle;
    sample->unknown_bits = bits & ~known;
    return false;
}

/* The vector registers and the predicate registers each have a count and a width in words, and then come all
 * their values. False for numbers that no processor has, which mean another layout. */
static bool skip_simd_registers(struct cursor *in)
{
    uint64_t words = 0;
    for (int set = 0; set < 2; set++) {
        uint64_t count = cursor_u64(in);
        uint64_t width = cursor_u64(in);
        if (count > MOST_SIMD_REGISTERS || width > WIDEST_SIMD_REGISTER)
            return false;
        words += count * width;
    }
    cursor_array(in, words, WORD);
    return true;
}

static bool read_user_registers(struct cursor *in, const struct perf_event *event, struct perf_sample *sample)
{
    uint64_t abi = cursor_u64(in);
    if (!knows(sample, OBSTACLE_REGISTER_FLAGS, abi,
               REGISTERS_ABI_32 | REGISTERS_ABI_64 | REGISTERS_ABI_SIMD))
        return false;
    struct cursor registers =
        cursor_part(in, abi ? size_of_fields(event->user_register_mask, UINT64_MAX) : 0);
    if (abi & REGISTERS_ABI_SIMD && !skip_simd_registers(in)) {
        sample->obstacle = OBSTACLE_SIMD_BLOCK;
        return false;
    }
    sample->is_32_bit_process = abi & REGISTERS_ABI_32;
    sample->user_registers = registers;
    return true;
}

static void read_user_stack(struct cursor *in, struct perf_sample *sample)
{
    struct bytes room = cursor_bytes(in, cursor_u64(in));
    sample->user_stack = bytes_slice(room, 0, room.size ? cursor_u64(in) : 0);
    sample->is_stack_copy_full = room.size && sample->user_stack.size == room.size;
}

/* The fields whose sizes vary, as far as their layouts are known. */
static void read_lists(struct cursor *in, const struct perf_event *event, struct perf_sample *sample)
{
    uint64_t fields = event->sample_fields;
    sample->counters = sample->call_chain = sample->branches = sample->user_registers = cursor_part(in, 0);
    sample->raw = sample->user_stack = cursor_bytes(in, 0);
    sample->is_32_bit_process = sample->is_stack_copy_full = false;
    if (fields & SAMPLE_READ) {
        if (!knows(sample, OBSTACLE_READ_FIELDS, event->read_fields, KNOWN_READ_FIELDS))
            return;
        sample->counters = read_counters(in, event->read_fields);
    }
    sample->chain_field.data = in->at;
    if (fields & SAMPLE_CALL_CHAIN)
        sample->call_chain = cursor_items(in, cursor_u64(in), WORD);
    sample->chain_field.size = (size_t)(in->at - sample->chain_field.data);
    if (fields & SAMPLE_RAW)
        sample->raw = cursor_bytes(in, cursor_u32(in));
    if (fields & SAMPLE_BRANCH_STACK) {
        if (!knows(sample, OBSTACLE_BRANCH_FIELDS, event->branch_fields, KNOWN_BRANCH_FIELDS))
            return;
        sample->branches = read_branches(in, event->branch_fields);
    }
    sample->user_fields.data = in->at;
    if (fields & SAMPLE_USER_REGISTERS && !read_user_registers(in, event, sample))
        return;
    if (fields & SAMPLE_USER_STACK)
        read_user_stack(in, sample);
    sample->user_fields.size = (size_t)(in->at - sample->user_fields.data);
}

/* The outer sample is of whichever thread ran when the blocked one woke. */
static bool unwrap_sample(struct perf_sample *sample, bool swapped)
{
    struct cursor in = cursor_over(sample->raw, swapped);
    sample->stamp.pid = (int32_t)cursor_u32(&in);
    sample->stamp.tid = (int32_t)cursor_u32(&in);
    sample->period = cursor_u64(&in);
    sample->call_chain = cursor_items(&in, cursor_u64(&in), WORD);
    struct cursor chain = sample->call_chain;
    sample->mode = cursor_u64(&chain) == CHAIN_KERNEL ? CPU_MODE_KERNEL : CPU_MODE_USER;
    sample->address = cursor_u64(&chain);
    sample->user_registers = sample->branches = cursor_part(&in, 0);
    return !cursor_overran(&in);
}

bool perf_read_sample(const struct perf_file *file, const struct perf_record *record,
                      struct perf_sample *sample)
{
    struct cursor in = record->body;
    sample->obstacle = OBSTACLE_NONE;
    sample->unknown_bits = 0;
    sample->stamp.event = event_of_sample(file, in);
    if (sample->stamp.event == NO_INDEX)
        return false;
    const struct perf_event *event = &file->events.items[sample->stamp.event];
    uint64_t fields = event->sample_fields;
    if (!knows(sample, OBSTACLE_SAMPLE_FIELDS, fields, KNOWN_SAMPLE_FIELDS))
        return false;

    sample->mode = perf_mode_of_flags(record->flags);
    cursor_skip(&in, size_of_fields(fields, SAMPLE_IDENTIFIER));
    sample->address = fields & SAMPLE_IP ? cursor_u64(&in) : 0;
    read_thread_and_time(&in, fields, &sample->stamp);
    cursor_skip(&in, size_of_fields(fields, SAMPLE_ADDRESS | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU));
    uint64_t fixed_period = event->has_frequency ? 1 : event->period_or_frequency;
    sample->period = fields & SAMPLE_PERIOD ? cursor_u64(&in) : fixed_period;
    read_lists(&in, event, sample);
    return !cursor_overran(&in) && (!event->wraps_samples || unwrap_sample(sample, in.swapped));
}

bool perf_read_trailer(const struct perf_file *file, struct perf_record *record, struct perf_stamp *stamp)
{
    *stamp = (struct perf_stamp){.pid = -1, .tid = -1};
    if (file->events.count == 0 || !file->events.items[0].has_trailers)
        return false;
    stamp->event = event_of_trailer(file, record->body);
    uint64_t fields = file->events.items[stamp->event].sample_fields;
    size_t size = size_of_fields(fields, SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID |
                                             SAMPLE_CPU | SAMPLE_IDENTIFIER);
    if (size > cursor_left(&record->body))
        return false;
    record->body.end -= size;
    struct cursor in = cursor_over(bytes_of(record->body.end, size), file->swapped);
    read_thread_and_time(&in, fields, stamp);
    return fields & SAMPLE_TIME;
}
