/* jd2ff: writes a Firefox Profiler profile. */
#include "cmd/cli/converter.h"
#include "cmd/open/browser.h"
#include "cmd/open/server.h"
#include "formats/firefox/firefox.h"

struct viewing {
    bool is_wanted;
};

static const struct option_spec viewing_options[] = {
    {"open", 0, NULL, "show the profile in the browser, and serve it until Ctrl-C", option_set_flag,
     offsetof(struct viewing, is_wanted)},
    {0},
};

static int check_usage(const struct settings *settings, void *context, struct error *err)
{
    const struct viewing *viewing = context;
    if (!viewing->is_wanted)
        return 0;
    if (settings->is_each)
        return error_usage(err, "--open shows one profile, and does not go with --each");
    struct stat status;
    const char *output = settings->output;
    if (output &&
        (output_path_descriptor(output) >= 0 || (stat(output, &status) == 0 && !S_ISREG(status.st_mode))))
        return error_usage(err, "--open needs the output to be a file, which '%s' is not", output);
    return 0;
}

static void announce(struct run *run, const struct server *server)
{
    char link[256];
    const char *name = strrchr(server->path, '/') + 1;
    int secret_length = (int)(name - server->path) - 2;
    snprintf(link, sizeof link, PROFILER_ORIGIN "/from-url/http%%3A%%2F%%2F127.0.0.1%%3A%u%%2F%.*s%%2F%s/",
             server->port, secret_length, server->path + 1, name);
    console_say(&run->console, TONE_PLAIN, "serving %s to this machine until Ctrl-C", run->settings.output);
    puts(link);
    fflush(stdout);
    struct error err;
    if (browser_open(link, &err))
        console_say(&run->console, TONE_WARNING, "%s; open the link yourself", err.message);
}

static int show_profile(struct run *run, void *context, struct error *err)
{
    const struct viewing *viewing = context;
    if (!viewing->is_wanted)
        return 0;
    struct server server;
    int status = server_open(&server, run->settings.output, err);
    if (status == 0) {
        announce(run, &server);
        status = server_run(&server, err);
    }
    server_close(&server);
    return status;
}

static int write_profile(struct run *run, const struct profile *profile, void *context, struct error *err)
{
    (void)context;
    return firefox_write(profile, &run->output.sink, err);
}

int main(int count, char **arguments)
{
    (void)count;
    struct viewing viewing = {0};
    const struct converter converter = {
        .name = "jd2ff",
        .description =
            "Converts a perf recording to a profile for https://profiler.firefox.com, with its\n"
            "Python, JIT, native and kernel frames named. It writes profile.json.gz.\n"
            "\n"
            "The inputs are one perf.data or samply capture (by default ./perf.data; - is stdin) and\n"
            "any jitdumps and perf maps, in any order. Those that are not named are looked for.\n",
        .default_output = "profile.json.gz",
        .largest_usable_output = 256 << 20,
        .spare_output = "profile.named.json.gz",
        .takes_each = true,
        .patches_captures = true,
        .own_options = viewing_options,
        .context = &viewing,
        .check_usage = check_usage,
        .write = write_profile,
        .afterwards = show_profile,
    };
    return (int)converter_run(&converter, arguments);
}
