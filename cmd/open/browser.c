/* No shell runs the command: it is only split into words as a shell would. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "cmd/open/open.h"

enum {
    MAX_WORDS = 32,
};

/* In a session of its own, the browser is spared the Ctrl-C that stops the server. Returns an errno value. */
static int start_detached(char **arguments)
{
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);

    int failure = posix_spawnp(NULL, arguments[0], &streams, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&streams);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static int start_with_link(char *const *words, size_t count, const char *link)
{
    char *arguments[MAX_WORDS + 2] = {0};
    if (count == 0 || count > MAX_WORDS)
        return EINVAL;
    size_t place = count;
    for (size_t i = 0; i < count; i++) {
        arguments[i] = words[i];
        if (strcmp(words[i], "%s") == 0)
            place = i;
    }
    arguments[place] = (char *)link;
    return start_detached(arguments);
}

static int start_command(char *command, const char *link)
{
    /* The path of a program may have spaces in it. */
    if (strchr(command, '/') && access(command, X_OK) == 0)
        return start_with_link(&command, 1, link);
    wordexp_t words;
    if (wordexp(command, &words, WRDE_NOCMD))
        return EINVAL;
    int failure = start_with_link(words.we_wordv, words.we_wordc, link);
    wordfree(&words);
    return failure;
}

int browser_open(const char *link, struct error *err)
{
    const char *choice = getenv("BROWSER");
    if (!choice || !*choice)
        choice = "xdg-open";
    char *commands = strdup(choice);
    if (!commands)
        return error_memory(err);
    int failure = ENOENT;
    for (char *rest = commands; rest && failure;)
        failure = start_command(strsep(&rest, ":"), link);
    free(commands);
    errno = failure;
    return failure ? error_system(err, "cannot start the browser '%s'", choice) : 0;
}
