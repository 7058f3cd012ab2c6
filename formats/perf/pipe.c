/* Reads the header of the pipe form, which comes as records. */
#include "formats/perf/header.h"

enum {
    UPDATE_NAME = 2,
};

typedef VECTOR(struct perf_record) record_list;

static int read_attributes(struct perf_file *file, struct cursor in, struct error *err)
{
    struct cursor start = in;
    cursor_skip(&start, sizeof(uint32_t)); /* type */
    uint32_t size = cursor_u32(&start);
    struct cursor attributes = cursor_part(&in, size ? size : SMALLEST_ATTRIBUTES_SIZE);
    if (cursor_left(&attributes) < SMALLEST_ATTRIBUTES_SIZE)
        return error_at(err, (uint64_t)(in.start - file->whole.data), "an event's attributes are damaged");
    return perf_add_event(file, attributes, in, err);
}

static bool read_event_update(struct perf_file *file, struct cursor in)
{
    uint64_t kind = cursor_u64(&in);
    uint32_t event = index_map_get(&file->event_by_id, cursor_u64(&in), 0);
    struct bytes name = cursor_padded_string(&in, cursor_left(&in));
    if (kind != UPDATE_NAME || event == NO_INDEX || name.size == 0)
        return true;
    file->events.items[event].name = arena_copy(&file->arena, name);
    return file->events.items[event].name != NULL;
}

static bool read_description(struct perf_file *file, struct perf_record record)
{
    struct cursor *in = &record.body;
    switch (record.type) {
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(in);
        return perf_read_feature(file, feature, *in);
    }
    case RECORD_TRACING_DATA: {
        uint32_t size = cursor_u32(in);
        cursor_skip(in, cursor_left(in) - size);
        return perf_read_feature(file, FEATURE_TRACING_DATA, *in);
    }
    case RECORD_BUILD_ID:
        return perf_read_build_id(file, record.flags, *in);
    case RECORD_EVENT_TYPE:
        return perf_read_event_type(file, *in);
    default:
        return read_event_update(file, *in);
    }
}

static bool is_description(uint32_t type)
{
    return type == RECORD_FEATURE || type == RECORD_TRACING_DATA || type == RECORD_BUILD_ID ||
           type == RECORD_EVENT_TYPE || type == RECORD_EVENT_UPDATE;
}

/* perf never compresses these records. Some versions describe events before they declare them. */
static int read_events(struct perf_file *file, record_list *descriptions, struct error *err)
{
    struct perf_framer framer = perf_file_framer(file);
    struct perf_losses losses = {0};
    struct perf_record record;
    int status = 0;
    while (status == 0 && perf_framer_next(&framer, &record, &losses)) {
        if (record.type == RECORD_ATTRIBUTES)
            status = read_attributes(file, record.body, err);
        else if (is_description(record.type) && !vector_push(descriptions, record))
            status = error_memory(err);
    }
    perf_framer_finish(&framer);
    if (status == 0 && file->events.count == 0)
        return error_set(err,
                         "ends before it lists an event: perf record failed, or the stream was cut short");
    return status;
}

int perf_read_pipe_header(struct perf_file *file, struct error *err)
{
    record_list descriptions = {0};
    int status = read_events(file, &descriptions, err);
    for (uint32_t i = 0; status == 0 && i < descriptions.count; i++) {
        if (!read_description(file, descriptions.items[i]))
            status = error_memory(err);
    }
    vector_free(&descriptions);
    return status;
}
