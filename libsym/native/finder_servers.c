/* Asks debuginfod servers. Their library brings in curl and TLS, so it is loaded only when it is needed. */
#include "libsym/native/finder_search.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "formats/base/limits.h"

#define CLIENT_LIBRARY "libdebuginfod.so.1"

typedef int find_function(void *client, const unsigned char *id, int id_size, char **path);
typedef int progress_function(void *client, long done, long total);

struct transfer {
    time_t start;
    time_t last_progress;
    long patience;
    long done;
    bool has_timed_out;
};

struct servers {
    struct transfer transfer;
    void *client;
    void (*end)(void *client);
    find_function *find[SERVED_DEBUG_FILE + 1];
    bool have_failed;
};

static time_t seconds_now(void)
{
    return (time_t)(clock_now(CLOCK_MONOTONIC) / 1000000000);
}

/* Until the size is known, `done` only counts the calls. The client is all the context that it gets. */
static int check_progress(void *client, long done, long total)
{
    void *(*get_data)(void *) = dlsym(RTLD_DEFAULT, "debuginfod_get_user_data");
    struct transfer *transfer = get_data ? get_data(client) : NULL;
    if (!transfer)
        return 0;
    time_t now = seconds_now();
    if (total > 0 && done != transfer->done)
        transfer->last_progress = now;
    transfer->done = done;
    transfer->has_timed_out = now - transfer->last_progress > transfer->patience ||
                              now - transfer->start > LONGEST_DOWNLOAD_SECONDS;
    return transfer->has_timed_out;
}

static struct transfer new_transfer(void)
{
    const char *setting = getenv("DEBUGINFOD_TIMEOUT");
    long seconds = setting ? strtol(setting, NULL, 10) : 0;
    time_t now = seconds_now();
    return (struct transfer){now, now, seconds > 0 ? seconds : LONGEST_SERVER_SILENCE_SECONDS, 0, false};
}

static int start_client(struct servers *servers, struct error *err)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !*urls)
        return error_set(err, "DEBUGINFOD_URLS names no server");
    /* It is never unloaded, since TLS libraries leave handlers for exit. */
    void *library = dlopen(CLIENT_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return error_set(err, "%s", dlerror());
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*set_progress)(void *, progress_function *) = dlsym(library, "debuginfod_set_progressfn");
    void (*set_data)(void *, void *) = dlsym(library, "debuginfod_set_user_data");
    servers->end = dlsym(library, "debuginfod_end");
    servers->find[SERVED_BINARY] = dlsym(library, "debuginfod_find_executable");
    servers->find[SERVED_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
    if (begin && set_data && set_progress && servers->end && servers->find[SERVED_BINARY] &&
        servers->find[SERVED_DEBUG_FILE])
        servers->client = begin();
    if (!servers->client)
        return error_set(err, CLIENT_LIBRARY " cannot be started");
    set_data(servers->client, &servers->transfer);
    set_progress(servers->client, check_progress);
    return 0;
}

/* Each further question would cost another time-out. */
static void give_up(struct finder *finder, const char *cause)
{
    finder->servers->have_failed = true;
    report_warn(finder->report, WARNING_SYMBOL_SEARCH_INCOMPLETE, "debuginfod: %s", cause);
}

static struct servers *usable_servers(struct finder *finder)
{
    struct error err;
    if (!finder->servers) {
        finder->servers = calloc(1, sizeof *finder->servers);
        finder->report->out_of_memory |= !finder->servers;
        if (finder->servers && start_client(finder->servers, &err))
            give_up(finder, err.message);
    }
    return finder->servers && !finder->servers->have_failed ? finder->servers : NULL;
}

bool search_servers(struct search *search, enum served_file kind)
{
    struct finder *finder = search->finder;
    struct servers *servers =
        finder->options->uses_debuginfod && search->build_id.size ? usable_servers(finder) : NULL;
    if (!servers)
        return false;
    char *path = NULL;
    servers->transfer = new_transfer();
    int result = servers->find[kind](servers->client, search->build_id.data, search->build_id.size, &path);
    if (result >= 0) {
        close(result);
        bool is_found = path && search->try_path(search, path);
        free(path);
        return is_found;
    }
    const char *cause = servers->transfer.has_timed_out || result == -ETIME ? "timed out" : strerror(-result);
    report_trace(finder->report, "%s: debuginfod, for its %s: %s", search->subject,
                 kind == SERVED_BINARY ? "binary" : "debug file", cause);
    if (servers->transfer.has_timed_out || result != -ENOENT)
        give_up(finder, cause);
    return false;
}

void servers_free(struct finder *finder)
{
    if (finder->servers && finder->servers->client)
        finder->servers->end(finder->servers->client);
    free(finder->servers);
    finder->servers = NULL;
}
