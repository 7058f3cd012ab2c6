/* Finds where records start and end, in whole data and in damaged data. */
#pragma once

#include "formats/base/cursor.h"

/* Types below RECORD_FIRST_OWN are the kernel's, and the rest are perf's own. */
enum perf_record_type {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_UNTHROTTLE = 6,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KERNEL_SYMBOL = 17,
    RECORD_DEFERRED_CHAIN = 22,
    RECORD_LAST_KNOWN_KERNEL = 22,
    RECORD_FIRST_OWN = 64,
    RECORD_ATTRIBUTES = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_TIME_CONV = 79,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_SCHEDULER_CPU = 85,
    RECORD_SCHEDULER_DOMAIN = 86,
    RECORD_LAST_KNOWN_OWN = 86,
};

enum {
    RECORD_HEADER_SIZE = 8,
    LARGEST_RECORD = 65528,
};

struct perf_record {
    uint32_t type;
    uint16_t flags;
    bool is_cut;        /* only a last compressed record is given in part */
    struct cursor body; /* valid until the next record is read */
};

/* Records or features that were skipped, with the first few of their distinct numbers. */
struct perf_kinds {
    uint64_t total;
    uint64_t numbers[8];
    uint32_t number_count;
    bool has_more_numbers;
};

void perf_kinds_add(struct perf_kinds *kinds, uint64_t number);

/* What a pass over the records could not use. */
struct perf_losses {
    struct perf_kinds unknown_records;
    uint64_t scheduler_records; /* of `perf sched stats` */
    uint64_t gaps;              /* stretches of bytes that are not records */
    uint64_t gap_bytes;
    uint64_t first_gap_offset;
    uint64_t cut_bytes;         /* of a last record that is not whole */
    uint64_t text_bytes;        /* that something printed after the last record */
    uint64_t undecodable_bytes; /* compressed data that depends on damaged data */
    uint64_t trace_bytes;       /* of hardware traces, such as Intel PT */
};

enum perf_framing {
    FRAMING_WHOLE,
    FRAMING_CUT,
    FRAMING_DAMAGED,
};

/* Passes a record only if it is whole. The body of a record with a payload past its size includes that. */
enum perf_framing perf_frame_record(struct cursor *in, struct perf_record *record);

/* Passes over stored records, leaving compressed ones as they are. Pages that it has passed leave memory. */
struct perf_framer {
    struct cursor in;
    uint64_t file_offset;
    bool is_open_ended; /* no header vouches for the end, so the last record may be cut */
    bool keeps_pages;   /* they are no file's */
    size_t released_bytes;
};

/* False at the end. After damage it goes on from where several credible records follow one another. */
bool perf_framer_next(struct perf_framer *framer, struct perf_record *record, struct perf_losses *losses);

void perf_framer_finish(struct perf_framer *framer);

static inline bool perf_is_known_record(uint32_t type)
{
    return type >= RECORD_FIRST_OWN ? type <= RECORD_LAST_KNOWN_OWN : type <= RECORD_LAST_KNOWN_KERNEL;
}
