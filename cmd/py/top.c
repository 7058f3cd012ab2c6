/* jdpy top: samples as record does, and shows a table after each period. */
#include <ctype.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/py/request.h"
#include "cmd/py/terminal.h"
#include "cmd/py/top_table.h"
#include "formats/base/clock.h"
#include "formats/base/spool.h"
#include "formats/base/text.h"

#define HOME "\033[H"
#define END_OF_LINE "\033[K\n"
#define CLEAR_BELOW "\033[J"

enum {
    PLAIN_ROWS = 20,
    NANOSECONDS_BETWEEN_KEYS = 20 * 1000 * 1000,
};

static const char *const help_lines[] = {
    "1 2  sort by %Own or %Total: the share of the last period in the function itself, or with its callees",
    "3 4  sort by OwnTime or TotalTime: the same in seconds, since the start",
    "L    show lines, or functions",
    "R    reset the times",
    "X    close this help",
    "Q    quit",
};

struct top {
    struct run *run;
    struct python_watch *watch;
    struct top_table table;
    struct terminal terminal;
    uint64_t delay;
    uint64_t next_period;
    uint64_t next_key;
    uint64_t counted_ticks;
    uint32_t thread_count; /* the last that was not 0 */
    unsigned height;       /* as last drawn */
    bool shows_help;
    bool has_failed;
    struct error failure;
};

static bool flush(struct top *top, bool is_written)
{
    if (!is_written)
        error_memory(&top->failure);
    top->has_failed |= !is_written || run_flush(top->run, &top->failure);
    return !top->has_failed;
}

static bool draw(struct top *top)
{
    struct sink *out = &top->run->output.sink;
    top->height = terminal_height();
    unsigned taken = TOP_HEADING_LINES + 2 + (top->shows_help ? COUNT_OF(help_lines) : 0);
    sink_text(out, HOME);
    bool ok = top_table_write(&top->table, top->height - MIN(top->height, taken), END_OF_LINE, true, out);
    sink_text(out, END_OF_LINE);
    for (size_t i = 0; top->shows_help && i < COUNT_OF(help_lines); i++)
        sink_format(out, "%s" END_OF_LINE, help_lines[i]);
    sink_text(out, "Press Control-C to quit, or ? for help." CLEAR_BELOW);
    return flush(top, ok);
}

static bool print(struct top *top)
{
    bool ok = top_table_write(&top->table, PLAIN_ROWS, "\n", false, &top->run->output.sink);
    sink_character(&top->run->output.sink, '\n');
    return flush(top, ok);
}

static bool end_period(struct top *top, const struct pace *pace)
{
    struct python_watch *watch = top->watch;
    struct profile samples;
    uint64_t ticks = pace->ticks - pace->missed_ticks;
    struct top_period period = {(double)(ticks - top->counted_ticks), (double)watch->gil_weight,
                                .threads = top->thread_count};
    top->counted_ticks = ticks;
    top->table.tick_seconds = (double)pace->interval / 1e9;
    watch->gil_weight = 0;
    bool ok = python_take_samples(watch, &samples);
    for (uint32_t i = 0; i < samples.samples.count; i++)
        period.active +=
            samples.samples.items[i].cpu_microseconds ? (double)samples.samples.items[i].weight : 0;
    ok = ok && top_table_add(&top->table, &samples, period, &top->failure) == 0;
    profile_free(&samples);
    return ok || flush(top, false);
}

/* False to quit. */
static bool obey(struct top *top, int key)
{
    if (key >= '1' && key < '1' + COLUMN_COUNT)
        top->table.order = (enum top_column)(key - '1');
    if (key == 'r')
        top_table_clear(&top->table);
    top->table.shows_lines ^= key == 'l';
    top->shows_help = key == '?' || (top->shows_help && key != 'x');
    return key != 'q' && draw(top);
}

static bool follow_user(struct top *top)
{
    for (char key; (key = terminal_key(&top->terminal));) {
        if (!obey(top, tolower((unsigned char)key)))
            return false;
    }
    return top->height == terminal_height() || draw(top);
}

/* The last table stays in view. A last period without samples is only that in which the program ended. */
static bool finish(struct top *top, const struct pace *pace)
{
    bool has_news = top->watch->profile->samples.count || top->counted_ticks == 0;
    bool had_screen = top->terminal.guardian;
    terminal_close(&top->terminal);
    return !top->has_failed && (!has_news || end_period(top, pace)) && (has_news || had_screen) && print(top);
}

static bool look(void *context, const struct pace *pace, uint64_t now)
{
    struct top *top = context;
    top->thread_count = top->watch->thread_count ? top->watch->thread_count : top->thread_count;
    if (now == NO_TIME)
        return finish(top, pace);
    if (now >= top->next_period) {
        top->next_period = now + top->delay;
        return end_period(top, pace) &&
               (top->terminal.guardian ? draw(top) : !top->thread_count || print(top));
    }
    if (!top->terminal.guardian || now < top->next_key)
        return true;
    top->next_key = now + NANOSECONDS_BETWEEN_KEYS;
    return follow_user(top);
}

static const char *describe_subject(struct run *run, int32_t pid)
{
    struct proc_stat stat = {0};
    proc_stat_of(pid, &stat);
    const char *name = text_printable(&run->report.arena, bytes_of_string(stat.name));
    return report_format(&run->report, "process %d \"%s\"", pid, name ? name : "");
}

static void replay_output(int descriptor)
{
    struct mapped_file file;
    struct error ignored;
    if (file_map_descriptor(descriptor, &file, &ignored) == 0) {
        file_write_all(STDERR_FILENO, file.bytes);
        file_unmap(&file);
    }
}

static int watch_process(struct top *top, struct request *request, bool has_screen, struct error *err)
{
    struct recorder *recorder = &request->recorder;
    top->table.subject = describe_subject(top->run, recorder->pid ? recorder->pid : recorder->command);
    top->next_period = clock_now(CLOCK_MONOTONIC) + top->delay;
    int status = has_screen ? terminal_open(&top->terminal, err) : 0;
    if (status == 0)
        status = py_sample(request, top->watch, (struct onlooker){look, top}, err);
    terminal_close(&top->terminal);
    top_table_clear(&top->table);
    if (top->has_failed)
        *err = top->failure;
    return top->has_failed ? -1 : status;
}

/* What a command prints would spoil the screen, and is shown afterwards. */
int py_top(struct run *run, struct request *request, struct python_watch *watch, struct error *err)
{
    struct recorder *recorder = &request->recorder;
    struct top top = {.run = run,
                      .watch = watch,
                      .table = {.order = COLUMN_OWN_TIME},
                      .delay = (uint64_t)(1e9 * (request->delay ? request->delay : 1))};
    bool has_screen = output_path_descriptor(run->settings.output) == STDOUT_FILENO && isatty(STDOUT_FILENO);
    recorder->command_output = has_screen ? spool_open(err) : 0;
    if (recorder->command_output < 0)
        return -1;
    int status = recorder_begin(recorder, run, environ, err);
    if (status == 0)
        status = watch_process(&top, request, has_screen, err);
    if (has_screen) {
        replay_output(recorder->command_output);
        close(recorder->command_output);
    }
    recorder_end(recorder, run);
    return status;
}
