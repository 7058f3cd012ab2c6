/* Collects notes, warnings and figures. */
#include "libsym/report/report.h"

#include <stdarg.h>

static const char *format_list(struct report *report, const char *format, va_list arguments)
{
    const char *text = arena_format_list(&report->arena, format, arguments);
    return text ? text : "";
}

const char *report_format(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(report, format, arguments);
    va_end(arguments);
    return text;
}

void report_warn(struct report *report, enum warning_code code, const char *format, ...)
{
    struct warning *warning = &report->warnings[code];
    bool is_kept = warning->case_count++ < WARNING_CASES_SHOWN;
    if (!is_kept && !report->observer.warn)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(report, format, arguments);
    va_end(arguments);
    for (uint32_t i = 0; is_kept && i + 1 < warning->case_count; i++) {
        if (strcmp(warning->cases[i], text) == 0) {
            warning->case_count--;
            return;
        }
    }
    if (is_kept)
        warning->cases[warning->case_count - 1] = text;
    if (report->observer.warn)
        report->observer.warn(report->observer.context, code, text);
}

void report_note(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = format_list(report, format, arguments);
    va_end(arguments);
    report->out_of_memory |= !vector_push(&report->notes, note);
}

void report_trace(struct report *report, const char *format, ...)
{
    if (!report->observer.trace)
        return;
    va_list arguments;
    va_start(arguments, format);
    report->observer.trace(report->observer.context, format_list(report, format, arguments));
    va_end(arguments);
}

void report_progress(struct report *report, const char *stage, double fraction)
{
    if (report->observer.progress)
        report->observer.progress(report->observer.context, stage, fraction);
}

void report_add_event(struct report *report, const char *name, uint64_t samples)
{
    struct report_event event = {report_format(report, "%s", name), samples};
    report->out_of_memory |= !vector_push(&report->events, event);
}

void report_join_events(struct report *report)
{
    struct report_event *events = report->events.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < report->events.count; i++) {
        uint32_t row = 0;
        while (row < kept && strcmp(events[row].name, events[i].name) != 0)
            row++;
        if (row < kept)
            events[row].samples += events[i].samples;
        else
            events[kept++] = events[i];
    }
    report->events.count = kept;
}

void report_add_found_file(struct report *report, const struct stat *status)
{
    audience_narrow(&report->found_audience, status);
    report->out_of_memory |=
        !vector_push(&report->found_files, (struct file_identity){status->st_dev, status->st_ino});
}

void report_add_jit_file(struct report *report, struct report_jit_file file)
{
    file.path = report_format(report, "%s", file.path);
    report->out_of_memory |= !vector_push(&report->jit_files, file);
}

const char *report_warning_message(struct report *report, enum warning_code code)
{
    const struct warning *warning = &report->warnings[code];
    if (warning->case_count == 0)
        return NULL;
    const char *message = warning->cases[0];
    for (uint32_t i = 1; i < warning->case_count && i < WARNING_CASES_SHOWN; i++)
        message = report_format(report, "%s; %s", message, warning->cases[i]);
    if (warning->case_count > WARNING_CASES_SHOWN)
        message =
            report_format(report, "%s; and %u more", message, warning->case_count - WARNING_CASES_SHOWN);
    return warning_cure(code) ? report_format(report, "%s. %s", message, warning_cure(code)) : message;
}

void report_free(struct report *report)
{
    arena_free(&report->arena);
    vector_free(&report->events);
    vector_free(&report->jit_files);
    vector_free(&report->found_files);
    vector_free(&report->notes);
}
