/* What a conversion is asked to do. A zeroed structure asks for the defaults. */
#pragma once

#include "formats/base/vector.h"
#include "formats/jitdump/record.h"

typedef VECTOR(const char *) text_list;
typedef VECTOR(int32_t) id_list;

/* A sample is kept if it passes every filter that is set, and passes a list if it matches any item. */
struct sample_filter {
    const char *event;
    bool wants_one_event; /* without `event`, take the one with the most samples */
    id_list pids;
    id_list tids;
    text_list thread_names; /* substrings */
    uint64_t from;          /* nanoseconds after the first sample */
    uint64_t until;
    bool has_until;
    bool is_on_cpu; /* readers of inputs that have other samples leave those out */
};

struct jit_options {
    text_list folders;
    enum jit_layout layout;
    bool are_shared; /* the named files are for several recordings, so need not fit this one */
    bool has_clock_offset;
    int64_t clock_offset;
};

struct cache_folder {
    const char *path; /* NULL without a cache */
    uint64_t limit;   /* in bytes */
};

struct native_options {
    const char *kallsyms;
    text_list symbol_folders;
    const char *sysroot;
    struct cache_folder symbol_cache;
    bool uses_debuginfod;
    bool skips_dwarf;
    struct binary_cache *cache; /* or NULL */
};

struct source_options {
    text_list folders;  /* no source file is read unless it lies below one of these */
    text_list prefixes; /* each is OLD=NEW */
};

struct options {
    struct sample_filter filter;
    struct jit_options jit;
    struct native_options native;
    struct source_options sources;
    const char *focus; /* or NULL */
    bool is_only_copy; /* the samples are stored nowhere else, so a focus that finds none keeps them all */
    bool is_script_only;
    bool is_tidy;
    bool merges_threads;
    bool merges_inputs;
    bool weighs_by_period;
    bool adds_off_cpu;
    bool needs_only_totals;   /* so samples of one thread and stack may be merged */
    bool reports_file_events; /* as the file has them, with a hybrid CPU's apart */
    unsigned jobs;
};
