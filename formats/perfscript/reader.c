/* Divides the text into samples. */
#include "formats/perfscript/perfscript.h"

#include <ctype.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"

#define HEADER_START "# ========"
#define LOST_RECORD "PERF_RECORD_LOST lost "

enum {
    RECOGNITION_BYTES = 1 << 20,
    MOST_LINES_BEFORE_SAMPLES = 16, /* of perf's own messages, where stderr went into the file */
};

static bool is_blank(struct bytes line)
{
    for (size_t i = line.size; i-- > 0;) {
        if (line.data[i] > ' ')
            return false;
    }
    return true;
}

/* Of -F +srccode. */
static bool is_source_text(struct bytes line)
{
    return line.size > 1 && line.data[0] == '|' && isdigit(line.data[1]);
}

static void skip_line(struct perfscript_reader *reader, uint64_t number)
{
    if (reader->skipped++ == 0)
        reader->first_skipped_line = number;
}

void perfscript_skip(struct perfscript_reader *reader)
{
    skip_line(reader, reader->first_line);
}

enum line_kind {
    LINE_FRAME,
    LINE_DETAIL,      /* such as the source line of the frame above */
    LINE_LAST_FIELDS, /* such as those of -F +insn, which take the place of the empty line */
    LINE_NEXT_SAMPLE,
    LINE_DAMAGED,
};

/* Old versions, and editors, leave a frame without its tab. */
static enum line_kind judge_in_chain(const struct perfscript_reader *reader, struct bytes line)
{
    struct perfscript_head head;
    struct perfscript_frame frame;
    if (line.size > LONGEST_SCRIPT_LINE)
        return LINE_DAMAGED;
    if (line.data[0] == '\t')
        return LINE_FRAME;
    if (is_source_text(line))
        return LINE_DETAIL;
    bool is_head = perfscript_read_head(line, &head);
    bool is_only_frame = !head.has_time && !head.has_tid && !head.event.size && !head.thread_name.size;
    if (is_head && (!is_only_frame || reader->head.frame.size))
        return LINE_NEXT_SAMPLE;
    if (perfscript_read_frame(line, &frame))
        return LINE_FRAME;
    if (line.data[0] != ' ')
        return LINE_DAMAGED;
    return bytes_start_with(line, "  ") ? LINE_DETAIL : LINE_LAST_FIELDS;
}

/* With -F +srcline, a frame's mark is on the line below it, which so becomes part of the frame. */
static void join_inline_mark(struct perfscript_reader *reader, struct bytes detail)
{
    if (reader->frames.count == 0 || !bytes_end_with(detail, " (inlined)"))
        return;
    struct bytes *frame = vector_last(&reader->frames);
    frame->size = (size_t)(detail.data - frame->data) + detail.size;
}

/* Reads up to the empty line after a chain, or up to the next sample. Returns whether the sample is whole. */
static bool read_chain(struct perfscript_reader *reader)
{
    bool is_damaged = false;
    bool is_closed = false;
    while (cursor_left(&reader->in) && !is_closed) {
        struct cursor before = reader->in;
        struct bytes line = text_read_line(&reader->in);
        enum line_kind kind = is_blank(line) ? LINE_LAST_FIELDS : judge_in_chain(reader, line);
        is_closed = kind == LINE_LAST_FIELDS && reader->in.at[-1] == '\n';
        if (kind == LINE_NEXT_SAMPLE || (kind == LINE_DAMAGED && reader->head.frame.size)) {
            reader->in = before;
            break;
        }
        reader->line_number++;
        is_damaged |= kind == LINE_DAMAGED;
        if (kind == LINE_DETAIL)
            join_inline_mark(reader, line);
        if (kind == LINE_FRAME && reader->frames.count <= MOST_FRAMES)
            reader->out_of_memory |= !vector_push(&reader->frames, line);
    }
    bool needs_closing = reader->frames.count || (reader->has_chains && !reader->head.frame.size);
    reader->is_cut = !is_closed && !cursor_left(&reader->in) && (needs_closing || reader->in.end[-1] != '\n');
    is_damaged |= reader->frames.count && !is_closed;
    if (is_damaged && !reader->is_cut)
        perfscript_skip(reader);
    return !is_damaged && !reader->is_cut;
}

/* Such as those of --show-mmap-events. */
static bool is_other_record(struct perfscript_reader *reader, struct bytes line)
{
    if (!bytes_start_with(reader->head.event, "PERF_RECORD_") &&
        (reader->head.has_time || !memmem(line.data, line.size, "PERF_RECORD_", strlen("PERF_RECORD_"))))
        return false;
    const uint8_t *lost = memmem(line.data, line.size, LOST_RECORD, strlen(LOST_RECORD));
    if (lost) {
        struct cursor in =
            cursor_over(bytes_from(line, (size_t)(lost - line.data) + strlen(LOST_RECORD)), false);
        reader->lost_records += text_decimal(text_read_word(&in));
    }
    return true;
}

/* With few fields, a sample's line is known only by the chain below it, and may be empty. */
static bool starts_sample(struct perfscript_reader *reader, struct bytes line)
{
    bool has_chain = cursor_left(&reader->in) && *reader->in.at == '\t';
    bool is_distinct = line.size <= LONGEST_SCRIPT_LINE && perfscript_read_head(line, &reader->head);
    bool is_comment = bytes_start_with(line, "# ") && !(is_distinct && reader->head.has_time);
    if ((!is_distinct && !has_chain && (is_blank(line) || line.data[0] == '#')) || is_source_text(line) ||
        (line.size <= LONGEST_SCRIPT_LINE && (is_comment || is_other_record(reader, line))))
        return false;
    if ((is_distinct || has_chain) && line.size <= LONGEST_SCRIPT_LINE && !bytes_start_with(line, "\t") &&
        reader->head.has_time == reader->has_times)
        return true;
    /* A chain whose first line is lost is skipped as one. */
    skip_line(reader, reader->line_number);
    for (; cursor_left(&reader->in) && *reader->in.at == '\t'; reader->line_number++)
        text_read_line(&reader->in);
    return false;
}

/* The first sample cannot tell alone, since a text may start within it. */
static bool starts_with_times(struct cursor in)
{
    struct perfscript_head head;
    for (int seen = 0; cursor_left(&in) && seen < MOST_LINES_BEFORE_SAMPLES;) {
        struct bytes line = text_read_line(&in);
        if (line.size > LONGEST_SCRIPT_LINE || bytes_start_with(line, "\t") ||
            !perfscript_read_head(line, &head))
            continue;
        if (head.has_time)
            return true;
        seen += line.data[0] != '#';
    }
    return false;
}

bool perfscript_next(struct perfscript_reader *reader)
{
    if (reader->line_number == 0) {
        cursor_take(&reader->in, BYTE_ORDER_MARK);
        reader->has_times = starts_with_times(reader->in);
    }
    while (cursor_left(&reader->in) && !reader->out_of_memory) {
        struct bytes line = text_read_line(&reader->in);
        reader->first_line = ++reader->line_number;
        reader->frames.count = 0;
        if (!starts_sample(reader, line) || !read_chain(reader))
            continue;
        reader->samples++;
        reader->has_chains |= reader->frames.count > 0;
        if (reader->frames.count == 0 && reader->head.frame.size)
            reader->out_of_memory |= !vector_push(&reader->frames, reader->head.frame);
        return !reader->out_of_memory;
    }
    return false;
}

/* A perf map's line can start as a frame does, but has no tab before it and no padding. */
bool perfscript_is_text(struct bytes contents)
{
    struct cursor in = cursor_over(bytes_slice(contents, 0, RECOGNITION_BYTES), false);
    cursor_take(&in, BYTE_ORDER_MARK);
    for (int others = 0; cursor_left(&in) && others < MOST_LINES_BEFORE_SAMPLES;) {
        struct bytes line = text_read_line(&in);
        struct perfscript_head head;
        struct perfscript_frame frame;
        if (bytes_start_with(line, "# Samples: ") || bytes_start_with(line, "# Overhead "))
            return false;
        if (is_blank(line) || line.data[0] == '#')
            continue;
        if (line.data[0] == '\t')
            return line.size > sizeof(uint64_t) * 2 && perfscript_read_frame(line, &frame);
        if (perfscript_read_head(line, &head) && (head.has_time || (head.frame.size && line.data[0] == ' ') ||
                                                  bytes_end_with(line, ":") || bytes_end_with(line, ": ")))
            return true;
        others++;
    }
    return bytes_start_with(contents, HEADER_START);
}

struct bytes perfscript_fact(struct bytes contents, const char *name)
{
    struct cursor in = cursor_over(contents, false);
    for (struct bytes line; bytes_start_with(line = text_read_line(&in), "#");) {
        struct cursor fields = cursor_over(line, false);
        if (cursor_take(&fields, "# ") && cursor_take(&fields, name) && cursor_take(&fields, " : "))
            return cursor_rest(&fields);
    }
    return bytes_of("", 0);
}
