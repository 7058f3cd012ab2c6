/* Asks debuginfod servers. Their library brings in curl and TLS, so it is loaded only when it is needed. */
#include "libsym/native/search.h"

#include <elfutils/debuginfod.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "formats/base/limits.h"
#include "formats/base/loader.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(debuginfod_begin) X(debuginfod_end) X(debuginfod_find_executable) X(debuginfod_find_debuginfo) \
    X(debuginfod_set_progressfn) X(debuginfod_set_user_data) X(debuginfod_get_user_data)
/* clang-format on */

struct library {
    FUNCTIONS(LOADER_FIELD)
};

struct transfer {
    time_t start;
    time_t last_progress;
    long patience;
    long done;
    bool has_timed_out;
};

struct servers {
    struct transfer transfer;
    debuginfod_client *client; /* used by one thread at a time, as the finder is */
    struct library library;
    bool have_failed;
};

static time_t seconds_now(void)
{
    return (time_t)(clock_now(CLOCK_MONOTONIC) / 1000000000);
}

/* While the size is not known, `done` may only count the calls, so a step of 1 is not taken for progress. The
 * client is all the context that this gets. */
static int check_progress(debuginfod_client *client, long done, long total)
{
    struct library library;
    struct error err;
    if (LOADER_OPEN(DEBUGINFOD_SONAME, FUNCTIONS, &library, &err))
        return true;
    struct transfer *transfer = library.debuginfod_get_user_data(client);
    time_t now = seconds_now();
    if (total > 0 ? done != transfer->done : done - 1 > transfer->done)
        transfer->last_progress = now;
    transfer->done = done;
    transfer->has_timed_out = now - transfer->last_progress > transfer->patience ||
                              now - transfer->start > LONGEST_DOWNLOAD_SECONDS;
    return transfer->has_timed_out;
}

/* To the library, a time-out of 0 or less means none. */
static struct transfer new_transfer(void)
{
    const char *setting = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
    long seconds = setting && *setting ? strtol(setting, NULL, 10) : LONGEST_SERVER_SILENCE_SECONDS;
    time_t now = seconds_now();
    return (struct transfer){now, now, seconds > 0 ? seconds : LONGEST_DOWNLOAD_SECONDS, 0, false};
}

static int start_client(struct servers *servers, struct error *err)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!urls || !urls[strspn(urls, " ")])
        return error_set(err, DEBUGINFOD_URLS_ENV_VAR " names no server");
    struct library *library = &servers->library;
    if (LOADER_OPEN(DEBUGINFOD_SONAME, FUNCTIONS, library, err))
        return -1;
    servers->client = library->debuginfod_begin();
    if (!servers->client)
        return error_system(err, DEBUGINFOD_SONAME " cannot be started");
    library->debuginfod_set_user_data(servers->client, &servers->transfer);
    library->debuginfod_set_progressfn(servers->client, check_progress);
    return 0;
}

/* Each further question would cost another time-out. */
static void give_up(struct finder *finder, const char *cause)
{
    finder->servers->have_failed = true;
    error_set(&finder_cache(finder)->server_failure, "%s", cause);
    report_warn(finder->report, WARNING_SYMBOL_SEARCH_INCOMPLETE, "debuginfod: %s", cause);
}

static struct servers *usable_servers(struct finder *finder)
{
    struct error err = finder_cache(finder)->server_failure;
    if (!finder->servers) {
        finder->servers = calloc(1, sizeof *finder->servers);
        finder->report->out_of_memory |= !finder->servers;
        if (finder->servers && (err.message[0] || start_client(finder->servers, &err)))
            give_up(finder, err.message);
    }
    return finder->servers && !finder->servers->have_failed ? finder->servers : NULL;
}

/* Why the library refused one file, which says nothing against the servers; or NULL. */
static const char *refusal_of(int code)
{
    if (code == EFBIG)
        return "is larger than DEBUGINFOD_MAXSIZE";
    return code == EBADMSG || code == ENOKEY || code == ENODATA ? "fails the check of its IMA signature"
                                                                : NULL;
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
    __auto_type find = kind == SERVED_BINARY ? servers->library.debuginfod_find_executable
                                             : servers->library.debuginfod_find_debuginfo;
    int result = find(servers->client, search->build_id.data, search->build_id.size, &path);
    if (result >= 0) {
        close(result);
        bool is_found = path && search->try_path(search, path);
        free(path);
        return is_found;
    }
    const char *cause = servers->transfer.has_timed_out || result == -ETIME ? "timed out" : strerror(-result);
    const char *file = kind == SERVED_BINARY ? "binary" : "debug file";
    const char *refusal = refusal_of(-result);
    report_trace(finder->report, "%s: debuginfod, for its %s: %s", search->subject, file, cause);
    if (refusal)
        report_warn(finder->report, WARNING_SYMBOL_SEARCH_INCOMPLETE, "debuginfod: the %s of %s %s", file,
                    search->subject, refusal);
    else if (servers->transfer.has_timed_out || result != -ENOENT)
        give_up(finder, cause);
    return false;
}

void search_free_servers(struct finder *finder)
{
    if (finder->servers && finder->servers->client)
        finder->servers->library.debuginfod_end(finder->servers->client);
    free(finder->servers);
    finder->servers = NULL;
}
