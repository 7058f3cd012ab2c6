/* Serves one profile and answers its viewer, through libmicrohttpd. That calls back on one thread of its own.
 */
#include <inttypes.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

#include "cmd/open/open.h"
#include "cmd/open/viewer.h"
#include "formats/base/json.h"
#include "formats/base/limits.h"
#include "formats/base/loader.h"

#define PROFILER_ORIGIN "https://profiler.firefox.com"
#define PROFILE_NAME "profile.json"
#define LOCAL_ADDRESS "http%%3A%%2F%%2F127.0.0.1%%3A%u%%2F%s"

// clang-format off
#define HTTP_FUNCTIONS(X) \
    X(MHD_start_daemon) X(MHD_stop_daemon) X(MHD_get_daemon_info) X(MHD_lookup_connection_value) \
    X(MHD_create_response_from_buffer) X(MHD_create_response_from_fd64) X(MHD_add_response_header) \
    X(MHD_queue_response) X(MHD_destroy_response)
// clang-format on

enum {
    LONGEST_SILENCE_SECONDS = 60,
};

struct http_library {
    HTTP_FUNCTIONS(LOADER_FIELD)
};

struct server {
    struct http_library http;
    struct mapped_file profile;
    struct viewer viewer;
    char secret[33]; /* the folder in the link */
};

static const struct route {
    const char *path;
    viewer_answer *answer; /* to a POST; NULL for the profile itself */
} routes[] = {
    {PROFILE_NAME, NULL},
    {"symbolicate/v5", viewer_answer_symbols},
    {"source/v1", viewer_answer_source},
    {"asm/v1", viewer_answer_assembly},
};

typedef VECTOR(uint8_t) request_body;

static int load_library(struct http_library *http, struct error *err)
{
    return LOADER_OPEN("libmicrohttpd.so.12", HTTP_FUNCTIONS, http, err);
}

static const struct route *find_route(const struct server *server, const char *url, const char *method)
{
    struct cursor in = cursor_over(bytes_of_string(url), false);
    if (!cursor_take(&in, "/") || !cursor_take(&in, server->secret) || !cursor_take(&in, "/"))
        return NULL;
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        bool is_allowed = route->answer ? strcmp(method, "POST") == 0
                                        : strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
        if (strcmp((const char *)in.at, route->path) == 0 && (is_allowed || strcmp(method, "OPTIONS") == 0))
            return route;
    }
    return NULL;
}

/* A browser names the page that asks. Other clients name none. */
static bool is_from_other_page(const struct server *server, struct MHD_Connection *connection)
{
    const char *origin = server->http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    return origin && strcmp(origin, PROFILER_ORIGIN) != 0;
}

static struct MHD_Response *respond_with(const struct server *server, struct bytes body)
{
    return server->http.MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT);
}

/* It takes over the response, which may be NULL. */
static enum MHD_Result send_response(const struct server *server, struct MHD_Connection *connection,
                                     unsigned status, struct MHD_Response *response)
{
    static const char *const headers[][2] = {
        {"Access-Control-Allow-Origin", PROFILER_ORIGIN},
        {"Access-Control-Allow-Private-Network", "true"},
        {"Access-Control-Allow-Headers", "Content-Type"},
        {"Cache-Control", "no-store"},
        {"Content-Type", "application/json"},
    };
    if (!response)
        return MHD_NO;
    for (size_t i = 0; status < MHD_HTTP_BAD_REQUEST && i < COUNT_OF(headers); i++)
        server->http.MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = server->http.MHD_queue_response(connection, status, response);
    server->http.MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *respond_with_profile(const struct server *server)
{
    struct MHD_Response *response = respond_with(server, server->profile.bytes);
    if (response && bytes_start_with(server->profile.bytes, "\x1f\x8b"))
        server->http.MHD_add_response_header(response, "Content-Encoding", "gzip");
    return response;
}

/* The viewer shows the text of an error, which it expects as JSON too. */
static struct MHD_Response *respond_to_request(struct server *server, const struct route *route,
                                               struct bytes request)
{
    struct error err;
    struct sink out = {0};
    struct MHD_Response *response = NULL;
    int descriptor = spool_open(&err);
    if (descriptor >= 0 && sink_open(&out, descriptor, false, 1, &err) == 0) {
        if (route->answer(&server->viewer, request, &out, &err)) {
            sink_text(&out, "{\"error\":");
            json_write_string(&out, bytes_of_string(err.message));
            sink_character(&out, '}');
        }
        if (sink_finish(&out, &err) == 0)
            response = server->http.MHD_create_response_from_fd64(sink_size(&out), descriptor);
    }
    sink_free(&out);
    if (descriptor >= 0 && !response)
        close(descriptor);
    return response;
}

static bool add_to_body(request_body *body, const char *part, size_t size)
{
    if (size > LARGEST_REQUEST - body->count || !vector_reserve(body, body->count + size))
        return false;
    memcpy(body->items + body->count, part, size);
    body->count += (uint32_t)size;
    return true;
}

/* It is called for a request's head, for each part of its body, and once more at its end. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *part, size_t *part_size,
                              void **state)
{
    (void)version;
    struct server *server = context;
    const struct route *route = find_route(server, url, method);
    if (!route || is_from_other_page(server, connection))
        return send_response(server, connection, route ? MHD_HTTP_FORBIDDEN : MHD_HTTP_NOT_FOUND,
                             respond_with(server, bytes_of("", 0)));
    request_body *body = *state;
    if (!body)
        return (*state = calloc(1, sizeof *body)) ? MHD_YES : MHD_NO;
    if (*part_size) {
        bool is_taken = add_to_body(body, part, *part_size);
        *part_size = 0;
        return is_taken ? MHD_YES : MHD_NO;
    }
    if (strcmp(method, "OPTIONS") == 0)
        return send_response(server, connection, MHD_HTTP_NO_CONTENT, respond_with(server, bytes_of("", 0)));
    return send_response(server, connection, MHD_HTTP_OK,
                         route->answer ? respond_to_request(server, route, bytes_of(body->items, body->count))
                                       : respond_with_profile(server));
}

static void forget_request(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    (void)reason;
    request_body *body = *state;
    if (body)
        vector_free(body);
    free(body);
}

static int choose_path(struct server *server, struct error *err)
{
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return error_system(err, "cannot choose a random path");
    snprintf(server->secret, sizeof server->secret, "%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
    return 0;
}

static void announce(const struct server *server, unsigned port, struct run *run)
{
    char link[512];
    snprintf(link, sizeof link,
             PROFILER_ORIGIN "/from-url/" LOCAL_ADDRESS "%%2F" PROFILE_NAME "/?symbolServer=" LOCAL_ADDRESS,
             port, server->secret, port, server->secret);
    console_say(&run->console, TONE_PLAIN, "serving %s to this machine until Ctrl-C", run->settings.output);
    puts(link);
    fflush(stdout);
    struct error err;
    if (browser_open(link, &err))
        console_say(&run->console, TONE_WARNING, "%s; open the link yourself", err.message);
}

static int serve(struct server *server, struct run *run, struct error *err)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Daemon *daemon = server->http.MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, handle, server, MHD_OPTION_SOCK_ADDR, &address,
        MHD_OPTION_NOTIFY_COMPLETED, forget_request, NULL, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)LONGEST_SILENCE_SECONDS, MHD_OPTION_END);
    if (!daemon)
        return error_system(err, "cannot listen on 127.0.0.1");
    announce(server, server->http.MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port, run);
    int ending;
    sigwait(&endings, &ending);
    server->http.MHD_stop_daemon(daemon);
    return 0;
}

int open_check_usage(const struct run *run, struct error *err)
{
    if (run->settings.is_each)
        return error_usage(err, "--open shows one profile, and does not go with --each");
    struct stat status;
    const char *output = run->settings.output;
    if (output &&
        (output_path_descriptor(output) >= 0 || (stat(output, &status) == 0 && !S_ISREG(status.st_mode))))
        return error_usage(err, "--open needs the output to be a file, which '%s' is not", output);
    /* A lack of the library is better told before the work than after it. */
    return load_library(&(struct http_library){0}, err);
}

int server_show(struct run *run, struct error *err)
{
    const char *path = run->settings.output;
    struct server server = {0};
    if (file_map(path, &server.profile, err))
        return error_in_file(err, path);
    bool failed = viewer_open(&server.viewer, path, &run->settings.options, err) ||
                  load_library(&server.http, err) || choose_path(&server, err) || serve(&server, run, err);
    viewer_close(&server.viewer);
    file_unmap(&server.profile);
    return failed ? -1 : 0;
}
