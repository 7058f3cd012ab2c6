/* Finds each process's marker files, and adds their spans to the profile. Pids are reused, so only spans that
 * touch the time of the recording are taken. */
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/base/text.h"
#include "formats/markers/markers.h"
#include "libsym/input/perf/stacks.h"
#include "libsym/model/filter.h"

struct gatherer {
    struct recording *recording;
    struct profile *profile;
    struct index_map seen_files;
    struct index_map served_names; /* by pid; of files with one name, the first is taken */
    struct index_map sampled_pids;
    bool out_of_memory;
};

/* perf's own clock is near the monotonic one, and a dump of the process shows how near. */
static int64_t clock_offset(const struct session *session, uint32_t process)
{
    const struct jit_file *dump = jit_set_file_of(&session->jit, process, JIT_DUMP);
    if (session->jit.options->has_clock_offset)
        return session->jit.options->clock_offset;
    return dump && !session->jit.clock.is_monotonic ? dump->clock.offset : 0;
}

static bool is_wanted(const struct gatherer *gatherer, const struct profile_marker *marker)
{
    const struct origin *origin = &gatherer->recording->session->modules.origin;
    return marker->end_time >= origin->start_time && marker->time <= origin->end_time &&
           filter_keeps_marker(&gatherer->recording->options->filter, origin->start_time, marker);
}

static void add_spans(struct gatherer *gatherer, const char *path, struct bytes contents, uint32_t thread)
{
    const struct session *session = gatherer->recording->session;
    struct profile *profile = gatherer->profile;
    uint64_t offset = (uint64_t)clock_offset(session, profile->threads.items[thread].process);
    uint32_t first = profile->markers.count;
    uint64_t skipped = 0;
    struct marker_line line;
    for (struct cursor in = cursor_over(contents, false); markers_next(&in, &line, &skipped);) {
        struct profile_marker marker = {line.start + offset, line.end + offset, .kind = MARKER_SPAN,
                                        .thread = thread};
        if (!is_wanted(gatherer, &marker))
            continue;
        marker.name = string_intern(&profile->strings, line.name);
        if (profile->markers.count - first == MOST_MARKERS)
            skipped++;
        else
            gatherer->out_of_memory |= !vector_push(&profile->markers, marker);
    }
    uint32_t count = profile->markers.count - first;
    report_note(session->report, "%s: %u %s in the time of the recording%s", path, count,
                text_plural(count, "marker lies", "markers lie"),
                session->jit.clock.is_monotonic || offset ? "" : "; without -k 1, their times may be off");
    if (skipped)
        report_note(session->report,
                    "%s: lines that are not `START END name`, or are past the limit, were skipped: %" PRIu64,
                    path, skipped);
}

static uint32_t name_of(struct gatherer *gatherer, const char *path)
{
    return profile_string(gatherer->profile, text_base_name(path));
}

static void add_file(struct gatherer *gatherer, const char *path, const struct mapped_file *file,
                     struct marker_owner owner)
{
    const struct process_table *table = &gatherer->recording->session->processes;
    uint32_t thread = index_map_get(&table->thread_by_tid, (uint32_t)owner.tid, (uint32_t)owner.pid);
    if (index_map_get(&gatherer->seen_files, file->status.st_ino, (uint32_t)file->status.st_dev) != NO_INDEX)
        return;
    gatherer->out_of_memory |=
        !index_map_put(&gatherer->seen_files, file->status.st_ino, (uint32_t)file->status.st_dev, 0) ||
        !index_map_put(&gatherer->served_names, (uint32_t)owner.pid, name_of(gatherer, path), 0);
    report_add_found_file(gatherer->recording->report, &file->status);
    if (thread == NO_INDEX)
        report_note(gatherer->recording->report, "%s is not used: the recording has no such thread", path);
    else
        add_spans(gatherer, path, file->bytes, thread);
}

static void try_path(struct gatherer *gatherer, const char *path, struct marker_owner owner)
{
    struct mapped_file file = {0};
    struct error err;
    if (index_map_get(&gatherer->served_names, (uint32_t)owner.pid, name_of(gatherer, path)) != NO_INDEX)
        return;
    if (file_map(path, &file, &err) == 0)
        add_file(gatherer, path, &file, owner);
    else if (!error_is_absent(&err))
        report_note(gatherer->recording->report, "%s: %s", path, err.message);
    file_unmap(&file);
}

static int is_marker_file(const struct dirent *entry)
{
    return markers_owner(bytes_of_string(entry->d_name)).pid != 0;
}

/* An empty `folder` is the working one. */
static void try_folder(struct gatherer *gatherer, struct bytes folder)
{
    char path[PATH_MAX];
    struct dirent **entries = NULL;
    snprintf(path, sizeof path, "%.*s", (int)folder.size, folder.data);
    int count = scandir(folder.size ? path : ".", &entries, is_marker_file, versionsort);
    gatherer->out_of_memory |= count < 0 && errno == ENOMEM;
    for (int i = 0; i < count; i++) {
        struct marker_owner owner = markers_owner(bytes_of_string(entries[i]->d_name));
        snprintf(path, sizeof path, "%.*s%s%s", (int)folder.size, folder.data,
                 folder.size && !bytes_end_with(folder, "/") ? "/" : "", entries[i]->d_name);
        if (index_map_get(&gatherer->sampled_pids, (uint32_t)owner.pid, 0) != NO_INDEX)
            try_path(gatherer, path, owner);
        free(entries[i]);
    }
    free(entries);
}

static void search_folders(struct gatherer *gatherer)
{
    const struct jit_set *jit = &gatherer->recording->session->jit;
    const char *recording = jit->recording_path;
    if (!jit->is_bundled)
        try_folder(gatherer, bytes_of(recording, (size_t)(text_base_name(recording) - recording)));
    for (uint32_t i = 0; i < jit->options->folders.count; i++)
        try_folder(gatherer, bytes_of_string(jit->options->folders.items[i]));
    if (!jit->is_bundled)
        try_folder(gatherer, bytes_of_string("/tmp"));
}

bool perf_add_marker_files(const struct conversion *conversion)
{
    struct recording *recording = conversion->state;
    const struct process_table *table = &recording->session->processes;
    struct gatherer gatherer = {recording, .profile = conversion->profile};
    for (uint32_t i = 0; i < conversion->marker_files.count; i++) {
        const struct input *input = conversion->marker_files.items[i];
        add_file(&gatherer, input->path, &input->file, markers_owner(bytes_of_string(input->path)));
    }
    for (uint32_t i = 0; !recording->input->bundle && i < recording->marker_files.count; i++) {
        const struct mapped_markers *mapped = &recording->marker_files.items[i];
        try_path(&gatherer, string_text(table->strings, mapped->path),
                 (struct marker_owner){mapped->pid, mapped->tid});
    }
    for (uint32_t i = 0; i < table->processes.count; i++) {
        if (table->processes.items[i].samples)
            gatherer.out_of_memory |=
                !index_map_put(&gatherer.sampled_pids, (uint32_t)table->processes.items[i].facts.pid, 0, 0);
    }
    search_folders(&gatherer);
    index_map_free(&gatherer.seen_files);
    index_map_free(&gatherer.served_names);
    index_map_free(&gatherer.sampled_pids);
    return !gatherer.out_of_memory && vector_sort_by_key(&conversion->profile->markers);
}
