/* Reads perf_event_attr. */
#include "formats/perf/event.h"

#include <sys/param.h>

#define SECOND UINT64_C(1000000000)
#define DEFAULT_INTERVAL UINT64_C(1000000)

enum flag {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_USER = 4,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_FREQUENCY = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_USE_CLOCK_ID = 25,
    FLAG_WRITE_BACKWARD = 27,
    FLAG_FIRST_UNKNOWN = 40,
};

/* The flags are C bit-fields, which big-endian compilers lay out from the top bit of each byte. */
static bool has_flag(const uint8_t *flags, unsigned flag, bool swapped)
{
    bool is_big_endian = swapped == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    return flags[flag / 8] >> (is_big_endian ? 7 - flag % 8 : flag % 8) & 1;
}

static void read_flags(struct cursor *in, struct perf_event *event)
{
    uint8_t flags[8] = {0};
    cursor_copy(in, flags, sizeof flags);
    event->is_inherited = has_flag(flags, FLAG_INHERIT, in->swapped);
    event->excludes_user = has_flag(flags, FLAG_EXCLUDE_USER, in->swapped);
    event->excludes_kernel = has_flag(flags, FLAG_EXCLUDE_KERNEL, in->swapped);
    event->has_frequency = has_flag(flags, FLAG_FREQUENCY, in->swapped);
    event->has_trailers = has_flag(flags, FLAG_SAMPLE_ID_ALL, in->swapped);
    event->has_clock_id = has_flag(flags, FLAG_USE_CLOCK_ID, in->swapped);
    event->writes_backward = has_flag(flags, FLAG_WRITE_BACKWARD, in->swapped);
    for (unsigned flag = FLAG_FIRST_UNKNOWN; flag < 8 * sizeof flags; flag++)
        event->unknown_flags |= (uint64_t)has_flag(flags, flag, in->swapped) << flag;
}

void perf_read_event(struct cursor attributes, struct perf_event *event)
{
    struct cursor *in = &attributes;
    *event = (struct perf_event){.attributes = bytes_of(in->at, cursor_left(in))};
    event->type = cursor_u32(in);
    cursor_skip(in, sizeof(uint32_t)); /* size */
    event->config = cursor_u64(in);
    event->period_or_frequency = cursor_u64(in);
    event->sample_fields = cursor_u64(in);
    event->read_fields = cursor_u64(in);
    read_flags(in, event);
    cursor_skip(in, 3 * sizeof(uint64_t)); /* wake-up and breakpoint, config1, config2 */
    event->branch_fields = cursor_u64(in);
    event->user_register_mask = cursor_u64(in);
    event->user_stack_size = cursor_u32(in);
    event->clock_id = (int32_t)cursor_u32(in);
    cursor_skip(in, sizeof(uint64_t) + sizeof(uint32_t)); /* interrupt registers, AUX watermark */
    event->call_chain_limit = cursor_u16(in);
    event->is_unwound = event->call_chain_limit == UNWOUND_CHAIN_LIMIT && event->user_stack_size &&
                        (event->sample_fields & (SAMPLE_CALL_CHAIN | SAMPLE_USER_STACK)) == SAMPLE_CALL_CHAIN;
    if (event->is_unwound)
        event->call_chain_limit = 0;
}

bool perf_event_counts_time(const struct perf_event *event)
{
    return event->type == EVENT_TYPE_SOFTWARE &&
           (event->config == SOFTWARE_CPU_CLOCK || event->config == SOFTWARE_TASK_CLOCK);
}

uint64_t perf_event_interval(const struct perf_event *event)
{
    if (event->period_or_frequency == 0)
        return DEFAULT_INTERVAL;
    if (event->has_frequency)
        return MAX(SECOND / event->period_or_frequency, 1);
    return perf_event_counts_time(event) ? event->period_or_frequency : DEFAULT_INTERVAL;
}
