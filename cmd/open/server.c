/* One loop serves all clients, since a browser opens connections on which it says nothing. */
#include <inttypes.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cmd/open/open.h"
#include "formats/base/file.h"
#include "formats/base/vector.h"

#define PROFILER_ORIGIN "https://profiler.firefox.com"
#define PROFILE_NAME "profile.json"

enum {
    MAX_CLIENTS = 16,
    MAX_REQUEST_SIZE = 16384,
};

struct client {
    int socket; /* -1 for a free place */
    uint64_t arrival;
    char text[MAX_REQUEST_SIZE]; /* the request, and then the head of the answer */
    size_t received;
    bool is_answering;
    struct bytes unsent[2]; /* head and body */
};

struct server {
    struct mapped_file profile;
    int listener;
    int stop_signals;
    uint16_t port;
    char secret[33]; /* the folder in the link */
    struct client clients[MAX_CLIENTS];
};

static bool asks(const struct server *server, const char *request, const char *method)
{
    char start[128];
    int length = snprintf(start, sizeof start, "%s /%s/" PROFILE_NAME " HTTP/1.", method, server->secret);
    return strncmp(request, start, (size_t)length) == 0;
}

static void prepare_answer(const struct server *server, struct client *client)
{
    static const char permission[] = "Access-Control-Allow-Origin: " PROFILER_ORIGIN "\r\n"
                                     "Access-Control-Allow-Private-Network: true\r\n"
                                     "Cache-Control: no-store\r\n"
                                     "Connection: close\r\n";
    struct bytes profile = server->profile.bytes;
    bool is_gzip = profile.size >= 2 && profile.data[0] == 0x1f && profile.data[1] == 0x8b;
    bool wants_body = asks(server, client->text, "GET");
    if (wants_body || asks(server, client->text, "HEAD"))
        snprintf(client->text, sizeof client->text,
                 "HTTP/1.1 200 OK\r\n%sContent-Type: application/json\r\n%sContent-Length: %zu\r\n\r\n",
                 permission, is_gzip ? "Content-Encoding: gzip\r\n" : "", profile.size);
    else if (asks(server, client->text, "OPTIONS"))
        snprintf(client->text, sizeof client->text, "HTTP/1.1 204 No Content\r\n%s\r\n", permission);
    else
        snprintf(client->text, sizeof client->text,
                 "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    client->unsent[0] = bytes_of_string(client->text);
    client->unsent[1] = bytes_of(profile.data, wants_body ? profile.size : 0);
    client->is_answering = true;
}

/* This and send_answer return false when the connection is over. */
static bool receive_request(const struct server *server, struct client *client)
{
    size_t room = sizeof client->text - client->received - 1;
    ssize_t count = recv(client->socket, client->text + client->received, room, 0);
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    client->received += (size_t)count;
    client->text[client->received] = '\0';
    if (strstr(client->text, "\r\n\r\n"))
        prepare_answer(server, client);
    return client->is_answering || (size_t)count < room;
}

static bool send_answer(struct client *client)
{
    struct bytes *part = &client->unsent[client->unsent[0].size ? 0 : 1];
    ssize_t count = send(client->socket, part->data, part->size, MSG_NOSIGNAL);
    if (count < 0)
        return errno == EAGAIN;
    *part = bytes_of(part->data + count, part->size - (size_t)count);
    return client->unsent[0].size || client->unsent[1].size;
}

static void hang_up(struct client *client)
{
    if (client->socket >= 0)
        close(client->socket);
    client->socket = -1;
}

/* A free place, or else that of the longest silence. NULL while all are being answered. */
static struct client *place_for_client(struct client *clients)
{
    struct client *oldest = NULL;
    for (struct client *client = clients; client < clients + MAX_CLIENTS; client++) {
        if (client->socket < 0)
            return client;
        if (!client->is_answering && (!oldest || client->arrival < oldest->arrival))
            oldest = client;
    }
    return oldest;
}

static void admit(struct server *server, uint64_t arrival)
{
    struct client *place = place_for_client(server->clients);
    int socket = place ? accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
    if (socket < 0)
        return;
    hang_up(place);
    *place = (struct client){.socket = socket, .arrival = arrival};
}

static int serve(struct server *server, struct error *err)
{
    struct client *clients = server->clients;
    for (uint64_t round = 0;; round++) {
        struct pollfd waits[MAX_CLIENTS + 2];
        struct pollfd *listener = &waits[MAX_CLIENTS];
        struct pollfd *stop = &waits[MAX_CLIENTS + 1];
        for (size_t i = 0; i < MAX_CLIENTS; i++)
            waits[i] = (struct pollfd){clients[i].socket, clients[i].is_answering ? POLLOUT : POLLIN, 0};
        *listener = (struct pollfd){place_for_client(clients) ? server->listener : -1, POLLIN, 0};
        *stop = (struct pollfd){server->stop_signals, POLLIN, 0};
        if (poll(waits, COUNT_OF(waits), -1) < 0 && errno != EINTR)
            return error_system(err, "cannot wait for the browser");
        if (stop->revents)
            return 0;
        for (size_t i = 0; i < MAX_CLIENTS; i++) {
            struct client *client = &clients[i];
            if (waits[i].revents &&
                !(client->is_answering ? send_answer(client) : receive_request(server, client)))
                hang_up(client);
        }
        if (listener->revents)
            admit(server, round);
    }
}

static int choose_path(struct server *server, struct error *err)
{
    uint64_t secret[2];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return error_system(err, "cannot choose a random path");
    snprintf(server->secret, sizeof server->secret, "%016" PRIx64 "%016" PRIx64, secret[0], secret[1]);
    return 0;
}

static int listen_on_loopback(struct server *server, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    server->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (server->listener < 0 || bind(server->listener, (struct sockaddr *)&address, size) ||
        listen(server->listener, MAX_CLIENTS) ||
        getsockname(server->listener, (struct sockaddr *)&address, &size))
        return error_system(err, "cannot listen on 127.0.0.1");
    server->port = ntohs(address.sin_port);
    return 0;
}

static int catch_stop_signals(struct server *server, struct error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    server->stop_signals = signalfd(-1, &signals, SFD_CLOEXEC);
    return server->stop_signals < 0 ? error_system(err, "cannot wait for Ctrl-C") : 0;
}

static void announce(const struct server *server, const char *profile_path, struct console *console)
{
    char link[256];
    snprintf(link, sizeof link,
             PROFILER_ORIGIN "/from-url/http%%3A%%2F%%2F127.0.0.1%%3A%u%%2F%s%%2F" PROFILE_NAME "/",
             server->port, server->secret);
    console_say(console, TONE_PLAIN, "serving %s to this machine until Ctrl-C", profile_path);
    puts(link);
    fflush(stdout);
    struct error err;
    if (browser_open(link, &err))
        console_say(console, TONE_WARNING, "%s; open the link yourself", err.message);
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
    return 0;
}

int server_show(struct run *run, struct error *err)
{
    const char *profile_path = run->settings.output;
    struct console *console = &run->console;
    struct server server = {.listener = -1, .stop_signals = -1};
    if (file_map(profile_path, &server.profile, err))
        return error_in_file(err, profile_path);
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        server.clients[i].socket = -1;
    int status = -1;
    if (choose_path(&server, err) == 0 && listen_on_loopback(&server, err) == 0 &&
        catch_stop_signals(&server, err) == 0) {
        announce(&server, profile_path, console);
        status = serve(&server, err);
    }
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        hang_up(&server.clients[i]);
    if (server.listener >= 0)
        close(server.listener);
    if (server.stop_signals >= 0)
        close(server.stop_signals);
    file_unmap(&server.profile);
    return status;
}
