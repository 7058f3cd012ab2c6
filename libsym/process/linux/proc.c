/* Reads and parses the files of /proc. */
#include "libsym/process/linux/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"

enum {
    STAT_TIMES_SIZE = 384,
    FIELDS_TO_TIMES = 12,
    LARGEST_PROC_FILE = 256 << 20,
    STAT_START_SIZE = 128,
};

int proc_open(int32_t pid, int32_t tid, const char *name)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool proc_read_text(int descriptor, char *text, size_t size)
{
    ssize_t length = pread(descriptor, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_and_close(int descriptor, char *text, size_t size)
{
    if (descriptor < 0)
        return false;
    bool ok = proc_read_text(descriptor, text, size);
    close(descriptor);
    return ok;
}

/* The name may hold brackets and spaces. */
bool proc_parse_stat(const char *text, struct proc_stat *stat)
{
    const char *opening = strchr(text, '(');
    const char *closing = strrchr(text, ')');
    if (!opening || !closing || closing < opening || strlen(closing) < strlen(") S 1"))
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(closing - opening - 1), opening + 1);
    stat->state = closing[2];
    stat->parent = (int32_t)strtol(closing + 3, NULL, 10);
    return true;
}

bool proc_stat_of(int32_t pid, struct proc_stat *stat)
{
    char text[STAT_START_SIZE];
    return read_and_close(proc_open(pid, pid, "stat"), text, sizeof text) && proc_parse_stat(text, stat) &&
           !proc_has_ended(stat);
}

/* The times are the twelfth to the fifteenth field after the name. */
bool proc_processor_time(int32_t pid, struct processor_time *time)
{
    char path[PROC_PATH_SIZE];
    char text[STAT_TIMES_SIZE];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    char *field =
        read_and_close(open(path, O_RDONLY | O_CLOEXEC), text, sizeof text) ? strrchr(text, ')') : NULL;
    for (unsigned i = 0; field && i < FIELDS_TO_TIMES; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return false;
    time->own = strtoull(field, &field, 10);
    time->own += strtoull(field, &field, 10);
    time->of_children = strtoull(field, &field, 10);
    time->of_children += strtoull(field, &field, 10);
    return true;
}

static int64_t last_number_of(struct bytes line)
{
    size_t start = line.size;
    while (start && line.data[start - 1] >= '0' && line.data[start - 1] <= '9')
        start--;
    return start < line.size ? (int64_t)text_decimal(bytes_from(line, start)) : -1;
}

int64_t proc_status_number(int32_t pid, int32_t tid, const char *key)
{
    char path[PROC_PATH_SIZE];
    struct bytes text = {0};
    struct error ignored;
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", pid, tid);
    if (file_read(path, LARGEST_PROC_FILE, &text, &ignored))
        return -1;
    int64_t number = -1;
    for (struct cursor in = cursor_over(text, false); cursor_left(&in);) {
        struct bytes line = text_read_line(&in);
        if (bytes_start_with(line, key))
            number = last_number_of(line);
    }
    free((void *)text.data);
    return number;
}

bool proc_list_ids(const char *folder, pid_list *ids)
{
    ids->count = 0;
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        int32_t id = (int32_t)strtol(entry->d_name, NULL, 10);
        ok = id <= 0 || vector_push(ids, id);
    }
    closedir(listing);
    return ok;
}

bool proc_list_threads(int32_t pid, pid_list *ids)
{
    char folder[PROC_PATH_SIZE];
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    return proc_list_ids(folder, ids);
}

int32_t proc_live_thread(int32_t pid)
{
    struct proc_stat stat;
    if (proc_stat_of(pid, &stat))
        return pid;
    pid_list ids = {0};
    int32_t found = 0;
    proc_list_threads(pid, &ids);
    for (uint32_t i = 0; !found && i < ids.count; i++)
        found = proc_stat_of(ids.items[i], &stat) ? ids.items[i] : 0;
    vector_free(&ids);
    return found;
}

static bool read_mapping(struct bytes line, struct proc_mapping *mapping)
{
    struct cursor in = cursor_over(line, false);
    if (!text_read_hex(&in, &mapping->start) || cursor_u8(&in) != '-' || !text_read_hex(&in, &mapping->end))
        return false;
    text_skip_blanks(&in);
    struct bytes rights = text_read_word(&in);
    mapping->is_executable = memchr(rights.data, 'x', rights.size);
    mapping->is_shared = memchr(rights.data, 's', rights.size);
    text_read_hex(&in, &mapping->file_offset);
    text_skip_blanks(&in);
    text_read_hex(&in, &mapping->major);
    cursor_take(&in, ":");
    text_read_hex(&in, &mapping->minor);
    text_skip_blanks(&in);
    mapping->inode = text_decimal(text_read_word(&in));
    mapping->path = cursor_rest(&in);
    return true;
}

int proc_visit_mappings(int32_t pid, proc_mapping_visitor *visit, void *context, struct error *err)
{
    char path[PROC_PATH_SIZE];
    struct bytes text = {0};
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    if (file_read(path, LARGEST_PROC_FILE, &text, err))
        return error_in_file(err, path);
    bool ok = true;
    for (struct cursor in = cursor_over(text, false); ok && cursor_left(&in);) {
        struct proc_mapping mapping = {0};
        ok = !read_mapping(text_read_line(&in), &mapping) || visit(context, &mapping);
    }
    free((void *)text.data);
    return ok ? 0 : error_memory(err);
}

long proc_kernel_setting(const char *name, long fallback)
{
    char path[PROC_PATH_SIZE];
    char text[32];
    snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
    return read_and_close(open(path, O_RDONLY | O_CLOEXEC), text, sizeof text) ? strtol(text, NULL, 10)
                                                                               : fallback;
}
