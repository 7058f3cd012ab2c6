/* Prints a dump for a person. Its text is already printable. */
#include "cmd/py/request.h"
#include "formats/base/json.h"
#include "formats/base/string_table.h"

static int number_of(const cJSON *object, const char *key)
{
    return cJSON_IsNumber(json_item(object, key)) ? json_item(object, key)->valueint : 0;
}

static void write_locals(const cJSON *frame, bool wants_arguments, struct sink *out)
{
    const char *heading = wants_arguments ? "        Arguments:\n" : "        Locals:\n";
    for (const cJSON *local = json_first(frame, "locals"); local; local = local->next) {
        if ((bool)cJSON_IsTrue(json_item(local, "argument")) != wants_arguments)
            continue;
        sink_format(out, "%s            %s: %s\n", heading, json_text(local, "name"),
                    json_text(local, "value"));
        heading = "";
    }
}

static void write_frame(const cJSON *frame, struct sink *out)
{
    sink_format(out, "    %s", json_text(frame, "function"));
    if (*json_text(frame, "file") && number_of(frame, "line"))
        sink_format(out, " (%s:%d)", json_text(frame, "file"), number_of(frame, "line"));
    else if (*json_text(frame, "file"))
        sink_format(out, " (%s)", json_text(frame, "file"));
    if (*json_text(frame, "module"))
        sink_format(out, " [%s%s]", json_text(frame, "module"),
                    cJSON_IsTrue(json_item(frame, "inlined")) ? ", inlined" : "");
    sink_character(out, '\n');
    write_locals(frame, true, out);
    write_locals(frame, false, out);
}

static void write_frames(const cJSON *owner, struct sink *out)
{
    if (!json_first(owner, "frames"))
        sink_text(out, "    no Python frames\n");
    for (const cJSON *frame = json_first(owner, "frames"); frame; frame = frame->next)
        write_frame(frame, out);
}

static void write_thread(const cJSON *thread, struct sink *out)
{
    if (number_of(thread, "tid"))
        sink_format(out, "\nThread %d \"%s\": %s", number_of(thread, "tid"), json_text(thread, "name"),
                    json_text(thread, "state"));
    else
        sink_format(out, "\nThread \"%s\": ended, or of an unknown id", json_text(thread, "name"));
    if (cJSON_IsTrue(json_item(thread, "holds_gil")))
        sink_text(out, ", holds the GIL");
    if (cJSON_IsTrue(json_item(thread, "collecting")))
        sink_text(out, ", the collector is running");
    for (const cJSON *id = json_first(thread, "interpreters"); id; id = id->next) {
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
    sink_format(out, "\nTask \"%s\": %s", json_text(task, "name"), json_text(task, "state"));
    if (number_of(task, "tid"))
        sink_format(out, ", in thread %d", number_of(task, "tid"));
    const cJSON *first = json_first(task, "awaited_by");
    for (const cJSON *id = first; id; id = id->next) {
        uint32_t row = string_intern_text(&known->ids, id->valuestring) - 1;
        sink_text(out, id == first ? ", awaited by " : " and ");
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
    for (const cJSON *task = tasks->child; task && vector_push(&known.names, json_text(task, "name"));
         task = task->next)
        string_intern_text(&known.ids, json_text(task, "id"));
    if (!tasks->child)
        sink_text(out, "\nThere are no asyncio tasks.\n");
    for (const cJSON *task = tasks->child; task; task = task->next)
        write_task(task, &known, out);
    string_table_free(&known.ids);
    vector_free(&known.names);
}

static void write_process(const cJSON *dump, struct sink *out)
{
    sink_format(out, "Process %d \"%s\": ", number_of(dump, "pid"), json_text(dump, "name"));
    if (*json_text(dump, "python"))
        sink_format(out, "CPython %s%s\n", json_text(dump, "python"),
                    cJSON_IsTrue(json_item(dump, "free_threaded")) ? ", free-threaded" : "");
    else
        sink_text(out, "no Python stacks\n");
    for (const cJSON *thread = json_first(dump, "threads"); thread; thread = thread->next)
        write_thread(thread, out);
    if (json_item(dump, "tasks"))
        write_tasks(json_item(dump, "tasks"), out);
}

void dump_write_text(const cJSON *dump, struct sink *out)
{
    write_process(dump, out);
    for (const cJSON *child = json_first(dump, "children"); child; child = child->next) {
        sink_character(out, '\n');
        write_process(child, out);
    }
}
