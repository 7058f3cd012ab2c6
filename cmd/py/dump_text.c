/* Prints a dump for a person. Its text is already printable. */
#include "cmd/py/dump.h"
#include "formats/base/string_table.h"

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *text_of(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(member(object, key));
    return text ? text : "";
}

static int number_of(const cJSON *object, const char *key)
{
    return cJSON_IsNumber(member(object, key)) ? member(object, key)->valueint : 0;
}

static void write_frame(const cJSON *frame, struct sink *out)
{
    sink_format(out, "    %s", text_of(frame, "function"));
    if (*text_of(frame, "file") && number_of(frame, "line"))
        sink_format(out, " (%s:%d)", text_of(frame, "file"), number_of(frame, "line"));
    else if (*text_of(frame, "file"))
        sink_format(out, " (%s)", text_of(frame, "file"));
    if (*text_of(frame, "module"))
        sink_format(out, " [%s%s]", text_of(frame, "module"),
                    cJSON_IsTrue(member(frame, "inlined")) ? ", inlined" : "");
    sink_character(out, '\n');
}

static void write_frames(const cJSON *owner, struct sink *out)
{
    const cJSON *frames = member(owner, "frames");
    if (!frames || !frames->child)
        sink_text(out, "    no Python frames\n");
    for (const cJSON *frame = frames ? frames->child : NULL; frame; frame = frame->next)
        write_frame(frame, out);
}

static void write_thread(const cJSON *thread, struct sink *out)
{
    if (number_of(thread, "tid"))
        sink_format(out, "\nThread %d \"%s\": %s", number_of(thread, "tid"), text_of(thread, "name"),
                    text_of(thread, "state"));
    else
        sink_format(out, "\nThread \"%s\": ended, or of an unknown id", text_of(thread, "name"));
    if (cJSON_IsTrue(member(thread, "holds_gil")))
        sink_text(out, ", holds the GIL");
    if (cJSON_IsTrue(member(thread, "collecting")))
        sink_text(out, ", the collector is running");
    const cJSON *interpreters = member(thread, "interpreters");
    for (const cJSON *id = interpreters ? interpreters->child : NULL; id; id = id->next) {
        if (id->valueint)
            sink_format(out, ", in interpreter %d", id->valueint);
    }
    sink_character(out, '\n');
    write_frames(thread, out);
}

/* The ids are numbered as they are interned, which is the order of `names`. */
struct task_names {
    struct string_table ids;
    VECTOR(const char *) names;
};

static void write_task(const cJSON *task, struct task_names *known, struct sink *out)
{
    sink_format(out, "\nTask \"%s\": %s", text_of(task, "name"), text_of(task, "state"));
    if (number_of(task, "tid"))
        sink_format(out, ", in thread %d", number_of(task, "tid"));
    const cJSON *waiters = member(task, "awaited_by");
    for (const cJSON *id = waiters ? waiters->child : NULL; id; id = id->next) {
        uint32_t row = string_intern_text(&known->ids, id->valuestring) - 1;
        sink_text(out, id == waiters->child ? ", awaited by " : " and ");
        if (row < known->names.count)
            sink_format(out, "\"%s\"", known->names.items[row]);
        else
            sink_format(out, "the future at %s", id->valuestring);
    }
    sink_character(out, '\n');
    write_frames(task, out);
}

static void write_tasks(const cJSON *tasks, struct sink *out)
{
    struct task_names known = {0};
    for (const cJSON *task = tasks->child; task && vector_push(&known.names, text_of(task, "name"));
         task = task->next)
        string_intern_text(&known.ids, text_of(task, "id"));
    if (!tasks->child)
        sink_text(out, "\nThere are no asyncio tasks.\n");
    for (const cJSON *task = tasks->child; task; task = task->next)
        write_task(task, &known, out);
    string_table_free(&known.ids);
    vector_free(&known.names);
}

void dump_write_text(const cJSON *dump, struct sink *out)
{
    sink_format(out, "Process %d \"%s\": CPython %s%s\n", number_of(dump, "pid"), text_of(dump, "name"),
                text_of(dump, "python"),
                cJSON_IsTrue(member(dump, "free_threaded")) ? ", free-threaded" : "");
    const cJSON *threads = member(dump, "threads");
    for (const cJSON *thread = threads ? threads->child : NULL; thread; thread = thread->next)
        write_thread(thread, out);
    if (member(dump, "tasks"))
        write_tasks(member(dump, "tasks"), out);
}
