/* Gathers the addresses of all jobs, asks each module once, and writes the jobs' results in order. */
#include "cmd/sym/answers.h"

#include "formats/base/json.h"
#include "formats/base/limits.h"

#define LARGEST_EXACT_NUMBER 9007199254740991.0

struct requested_module {
    const char *name;
    const char *id;
    const char *key; /* NAME/ID */
    VECTOR(uint64_t) addresses;
    sym_module *module; /* NULL if it was not found, or not needed */
    sym_results *results;
    /* The last jobs, counting from 1, whose results used it and listed it. */
    uint32_t used_by;
    uint32_t listed_by;
};

struct requested_frame {
    uint64_t offset;
    uint32_t module; /* or NO_INDEX */
    uint32_t index;  /* among that module's addresses */
};

struct job {
    const cJSON *stacks;
    uint32_t first_entry;
    uint32_t entry_count;
};

struct request {
    cJSON *root;
    struct arena arena;
    struct string_table keys; /* string i + 1 is module i's */
    VECTOR(struct requested_module) modules;
    VECTOR(uint32_t) entries; /* of all memory maps: rows of `modules` */
    VECTOR(struct job) jobs;
    VECTOR(struct requested_frame) frames;
    uint32_t frames_written;
};

static bool nests_too_deeply(struct bytes text)
{
    int depth = 0;
    bool is_in_string = false;
    for (size_t i = 0; i < text.size && depth >= 0 && depth <= DEEPEST_REQUEST; i++) {
        uint8_t byte = text.data[i];
        if (byte == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            i += byte == '\\';
        else
            depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
    }
    return depth > DEEPEST_REQUEST;
}

int request_parse(struct bytes text, cJSON **root, struct error *err)
{
    if (text.size == 0)
        return error_set(err, "is empty");
    if (text.size > LARGEST_REQUEST)
        return error_limit(err, "is larger than %d MiB, which is the limit", LARGEST_REQUEST >> 20);
    if (nests_too_deeply(text))
        return error_limit(err, "nests more than %d deep, which is the limit", DEEPEST_REQUEST);
    const char *start = (const char *)text.data;
    const char *end = start;
    *root = cJSON_ParseWithLengthOpts(start, text.size, &end, false);
    size_t offset = (size_t)(end - start);
    while (*root && offset < text.size && start[offset] && strchr(" \t\r\n", start[offset]))
        offset++;
    return *root && offset == text.size ? 0 : error_at(err, offset, "is not valid JSON");
}

static bool is_pair(const cJSON *item)
{
    return cJSON_IsArray(item) && item->child && item->child->next && !item->child->next->next;
}

static int add_entry(struct request *request, const cJSON *entry, struct error *err)
{
    if (!is_pair(entry) || !cJSON_IsString(entry->child) || !cJSON_IsString(entry->child->next))
        return error_set(err, "job %u: each entry of memoryMap must be [debug name, breakpad id]",
                         request->jobs.count);
    struct requested_module module = {.name = entry->child->valuestring,
                                      .id = entry->child->next->valuestring};
    module.key = arena_format(&request->arena, "%s/%s", module.name, module.id);
    uint32_t key = module.key ? string_intern_text(&request->keys, module.key) : EMPTY_STRING;
    bool ok =
        key != EMPTY_STRING && (key <= request->modules.count || vector_push(&request->modules, module));
    return ok && vector_push(&request->entries, key - 1) ? 0 : error_memory(err);
}

static bool is_integer_within(const cJSON *item, double lowest, double highest)
{
    return cJSON_IsNumber(item) && item->valuedouble >= lowest && item->valuedouble <= highest &&
           item->valuedouble == (double)(int64_t)item->valuedouble;
}

/* A module index of -1 is for an address outside every module. */
static int add_frame(struct request *request, const struct job *job, const cJSON *pair, struct error *err)
{
    if (!is_pair(pair) || !is_integer_within(pair->child, -1, (double)job->entry_count - 1) ||
        !is_integer_within(pair->child->next, 0, LARGEST_EXACT_NUMBER))
        return error_set(err, "job %u: each frame must be [index in memoryMap or -1, offset below 2^53]",
                         request->jobs.count);
    struct requested_frame frame = {.offset = (uint64_t)pair->child->next->valuedouble, .module = NO_INDEX};
    if (pair->child->valuedouble >= 0) {
        frame.module = request->entries.items[job->first_entry + (uint32_t)pair->child->valuedouble];
        struct requested_module *module = &request->modules.items[frame.module];
        frame.index = module->addresses.count;
        if (!vector_push(&module->addresses, frame.offset))
            return error_memory(err);
    }
    return vector_push(&request->frames, frame) ? 0 : error_memory(err);
}

static int add_job(struct request *request, const cJSON *object, struct error *err)
{
    const cJSON *map = cJSON_GetObjectItemCaseSensitive(object, "memoryMap");
    struct job job = {cJSON_GetObjectItemCaseSensitive(object, "stacks"), request->entries.count, 0};
    if (!cJSON_IsArray(map) || !cJSON_IsArray(job.stacks))
        return error_set(err, "job %u: needs the arrays memoryMap and stacks", request->jobs.count);
    for (const cJSON *entry = map->child; entry; entry = entry->next, job.entry_count++) {
        if (add_entry(request, entry, err))
            return -1;
    }
    for (const cJSON *stack = job.stacks->child; stack; stack = stack->next) {
        if (!cJSON_IsArray(stack))
            return error_set(err, "job %u: each stack must be an array", request->jobs.count);
        for (const cJSON *pair = stack->child; pair; pair = pair->next) {
            if (add_frame(request, &job, pair, err))
                return -1;
        }
    }
    return vector_push(&request->jobs, job) ? 0 : error_memory(err);
}

static int add_jobs(struct request *request, struct error *err)
{
    const cJSON *jobs = cJSON_GetObjectItemCaseSensitive(request->root, "jobs");
    if (!jobs)
        return add_job(request, request->root, err);
    if (!cJSON_IsArray(jobs))
        return error_set(err, "jobs must be an array");
    for (const cJSON *job = jobs->child; job; job = job->next) {
        if (add_job(request, job, err))
            return -1;
    }
    return 0;
}

static int ask_module(struct requested_module *wanted, const struct catalog *catalog, struct error *err)
{
    if (wanted->addresses.count == 0)
        return 0;
    if (catalog_open(catalog, wanted->name, wanted->id, &wanted->module, err))
        return -1;
    if (!wanted->module)
        return 0;
    wanted->results = answers_look_up(wanted->module, wanted->addresses.items, wanted->addresses.count,
                                      SYM_RELATIVE | SYM_DEMANGLE, err);
    if (!wanted->results)
        return -1;
    for (uint32_t i = 0; i < wanted->addresses.count; i++)
        catalog->finder->report->resolved_frames +=
            sym_results_answer(wanted->results, i)->status == SYM_FOUND;
    return 0;
}

/* The frame itself is the outermost function, and `inlines` starts with the innermost. */
static void write_symbols(struct printer *printer, const sym_results *results, size_t index)
{
    const struct sym_answer *answer = sym_results_answer(results, index);
    if (answer->status != SYM_FOUND)
        return;
    bool has_members = true;
    size_t inline_count = answer->frame_count - 1;
    print_json_frame(printer, &has_members, sym_results_frame(results, index, inline_count));
    print_json_extent(printer, &has_members, answer);
    for (size_t depth = 0; depth < inline_count; depth++) {
        has_members = false;
        sink_text(printer->out, depth ? ",{" : ",\"inlines\":[{");
        print_json_frame(printer, &has_members, sym_results_frame(results, index, depth));
        sink_text(printer->out, depth + 1 < inline_count ? "}" : "}]");
    }
}

static void write_stack(struct request *request, struct printer *printer, const cJSON *stack,
                        uint32_t job_number)
{
    uint32_t position = 0;
    sink_character(printer->out, '[');
    for (const cJSON *pair = stack->child; pair; pair = pair->next, position++) {
        const struct requested_frame *frame = &request->frames.items[request->frames_written++];
        bool has_members = true;
        sink_text(printer->out, position ? ",{\"frame\":" : "{\"frame\":");
        sink_decimal(printer->out, position);
        print_json_hex(printer, &has_members, "module_offset", frame->offset);
        if (frame->module != NO_INDEX) {
            struct requested_module *module = &request->modules.items[frame->module];
            module->used_by = job_number;
            print_json_text(printer, &has_members, "module", module->name);
            if (module->results)
                write_symbols(printer, module->results, frame->index);
        }
        sink_character(printer->out, '}');
    }
    sink_character(printer->out, ']');
}

static void write_found_modules(struct request *request, struct printer *printer, uint32_t job_number)
{
    const struct job *job = &request->jobs.items[job_number - 1];
    for (uint32_t i = 0; i < job->entry_count; i++) {
        struct requested_module *module =
            &request->modules.items[request->entries.items[job->first_entry + i]];
        if (module->listed_by == job_number)
            continue;
        module->listed_by = job_number;
        sink_text(printer->out, i ? "," : "");
        json_write_string(printer->out, printer_text(printer, module->key));
        if (module->used_by == job_number)
            sink_text(printer->out, module->module ? ":true" : ":false");
        else
            sink_text(printer->out, ":null");
    }
}

static void write_results(struct request *request, struct printer *printer)
{
    sink_text(printer->out, "{\"results\":[");
    for (uint32_t i = 0; i < request->jobs.count; i++) {
        sink_text(printer->out, i ? ",{\"stacks\":[" : "{\"stacks\":[");
        for (const cJSON *stack = request->jobs.items[i].stacks->child; stack; stack = stack->next) {
            write_stack(request, printer, stack, i + 1);
            sink_text(printer->out, stack->next ? "," : "");
        }
        sink_text(printer->out, "],\"found_modules\":{");
        write_found_modules(request, printer, i + 1);
        sink_text(printer->out, "}}");
    }
    sink_text(printer->out, "]}\n");
}

static void request_free(struct request *request)
{
    for (uint32_t i = 0; i < request->modules.count; i++) {
        sym_results_free(request->modules.items[i].results);
        sym_module_close(request->modules.items[i].module);
        vector_free(&request->modules.items[i].addresses);
    }
    vector_free(&request->modules);
    vector_free(&request->entries);
    vector_free(&request->jobs);
    vector_free(&request->frames);
    string_table_free(&request->keys);
    arena_free(&request->arena);
    cJSON_Delete(request->root);
}

int request_answer(const char *name, struct bytes text, const struct catalog *catalog,
                   const struct answer_style *style, struct sink *out, struct error *err)
{
    struct report *report = catalog->finder->report;
    struct request request = {0};
    struct printer printer = {.out = out, .style = style};
    int status =
        request_parse(text, &request.root, err) || add_jobs(&request, err) ? error_in_file(err, name) : 0;
    for (uint32_t i = 0; status == 0 && i < request.modules.count; i++)
        status = ask_module(&request.modules.items[i], catalog, err);
    report->frames = request.frames.count;
    if (status == 0)
        write_results(&request, &printer);
    printer_free(&printer);
    request_free(&request);
    return status;
}
