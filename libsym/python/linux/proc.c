/* Reads and parses the files of /proc. */
#include "libsym/python/linux/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"

#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"

enum {
    LARGEST_PROC_FILE = 256 << 20,
    STAT_START_SIZE = 128,
    YAMA_FORBIDS_ALL = 3,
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

static bool add_region(struct target_regions *regions, struct bytes line)
{
    struct cursor in = cursor_over(line, false);
    struct target_region region = {0};
    if (!text_read_hex(&in, &region.start) || cursor_u8(&in) != '-' || !text_read_hex(&in, &region.end))
        return true;
    text_skip_blanks(&in);
    text_read_word(&in); /* the rights */
    text_read_hex(&in, &region.file_offset);
    text_skip_blanks(&in);
    text_read_word(&in); /* the device */
    region.inode = text_decimal(text_read_word(&in));
    return target_regions_add(regions, region, cursor_rest(&in));
}

int proc_read_maps(int32_t pid, struct target_regions *regions, struct error *err)
{
    char path[PROC_PATH_SIZE];
    struct bytes text = {0};
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    if (file_read(path, LARGEST_PROC_FILE, &text, err))
        return error_in_file(err, path);
    bool ok = true;
    for (struct cursor in = cursor_over(text, false); ok && cursor_left(&in);)
        ok = add_region(regions, text_read_line(&in));
    free((void *)text.data);
    return ok ? 0 : error_memory(err);
}

static long yama_scope(void)
{
    char text[16];
    return read_and_close(open(YAMA_SCOPE, O_RDONLY | O_CLOEXEC), text, sizeof text) ? strtol(text, NULL, 10)
                                                                                     : 0;
}

int proc_explain_refusal(int32_t pid, struct error *err)
{
    static const char grant[] = "run jdpy with sudo, or grant it the capability: "
                                "sudo setcap cap_sys_ptrace,cap_dac_read_search+ep \"$(command -v jdpy)\"";
    long scope = yama_scope();
    int64_t owner = proc_status_number(pid, pid, "Uid:");
    if (scope >= YAMA_FORBIDS_ALL)
        return error_set(err,
                         "process %d: kernel.yama.ptrace_scope is 3, which lets nobody read a process until "
                         "the machine restarts with a lower value; jdpy dump --core still works",
                         pid);
    if (geteuid() == 0)
        return error_set(
            err,
            "process %d: reading it needs CAP_SYS_PTRACE, which root lacks here; start the container "
            "with --cap-add SYS_PTRACE, or add SYS_PTRACE to the pod's capabilities",
            pid);
    if (owner != getuid())
        return error_set(err, "process %d: belongs to user %d, so reading it needs CAP_SYS_PTRACE; %s", pid,
                         (int)owner, grant);
    if (scope == 1)
        return error_set(
            err,
            "process %d: kernel.yama.ptrace_scope is 1, so reading any process but a child needs "
            "CAP_SYS_PTRACE; start it with jdpy record -- COMMAND, %s",
            pid, grant);
    if (scope)
        return error_set(err,
                         "process %d: kernel.yama.ptrace_scope is 2, so reading it needs CAP_SYS_PTRACE; %s",
                         pid, grant);
    return error_set(err,
                     "process %d: is not dumpable, or has rights that jdpy lacks, so reading it needs "
                     "CAP_SYS_PTRACE; %s",
                     pid, grant);
}
