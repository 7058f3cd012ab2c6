/* The kernel's events that sample a program, and their rings. */
#pragma once

#include "formats/perf/file.h"
#include "libsym/record/ring.h"
#include "libsym/report/report.h"

struct probe_request {
    const char *event; /* NULL for cpu-clock */
    double rate;
    bool wants_switches;
    bool is_for_command; /* which this thread starts next */
};

enum {
    MOST_PROBES = 2, /* the sampled event, and the context switches */
};

struct probe {
    struct perf_event_attr attributes;
    VECTOR(uint64_t) ids;
};

struct ring_owner {
    int descriptor;
    int processor;
};

/* A zeroed one is closed. */
struct probes {
    struct probe kinds[MOST_PROBES];
    uint32_t count;
    VECTOR(int) descriptors;
    VECTOR(struct ring_owner) owners; /* beside the rings */
    struct ring_set rings;
};

/* False unless the text names an event that can be asked for. */
bool probes_know_event(const char *name);

/* Finds out what this kernel allows, and maps the rings. Nothing is sampled yet. */
int probes_open(struct probes *probes, const struct probe_request *request, struct report *report,
                struct error *err);

/* Samples a thread, and all that it starts from now on. 0 stands for the calling thread's next command.
 * -1 with errno set if it fails. */
int probes_attach(struct probes *probes, int32_t tid);

/* Says what to grant, after a failure that set errno. `pid` is 0 unless it concerns another process. */
int probes_explain_refusal(int32_t pid, struct error *err);

/* Gives the file its events, which point into `probes`. Attach no more after this. */
int probes_describe(const struct probes *probes, struct perf_file *file, struct error *err);

/* Stops sampling. Returns how many records the kernel dropped, or 0 if it does not say. */
uint64_t probes_stop(const struct probes *probes);

void probes_close(struct probes *probes);
