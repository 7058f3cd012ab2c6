/* Any image may hold a runtime, and one that is loaded may be unused, so each candidate is checked. */
#include "libsym/python/runtime.h"

#include <stdio.h>
#include <sys/param.h>

#include "formats/base/limits.h"

enum {
    LARGEST_SEARCHED_SEGMENT = 64 << 20,
    LEVEL_ALPHA = 0xa,
    LEVEL_FINAL = 0xf,
    FIRST_PUBLISHING_VERSION = 13,
};

static const char *const level_marks[] = {"a", "b", "rc"};

struct search {
    struct python_runtime *runtime;
    enum runtime_finding finding;
    bool has_unused_runtime;
    struct error *err;
};

/* Gives what it found at `address`, or 0. */
typedef uint64_t data_matcher(struct bytes data, uint64_t address);

static uint64_t search_writable_data(const struct image *image, data_matcher *match)
{
    uint64_t found = 0;
    for (unsigned i = 0; !found && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t size = MIN(segment->p_memsz, LARGEST_SEARCHED_SEGMENT);
        uint64_t address = image->bias + segment->p_vaddr;
        void *data = target_copy(image->target, address, size);
        if (data)
            found = match(bytes_of(data, size), address);
        free(data);
    }
    return found;
}

static uint64_t match_cookie(struct bytes data, uint64_t address)
{
    const uint8_t *cookie = memmem(data.data, data.size, DEBUG_OFFSETS_COOKIE, strlen(DEBUG_OFFSETS_COOKIE));
    return cookie ? address + (uint64_t)(cookie - data.data) : 0;
}

/* Appends a number to `version`, in `bits` bits. */
static bool read_version_part(struct cursor *in, unsigned bits, uint32_t *version)
{
    size_t start = cursor_offset(in);
    uint32_t number = 0;
    while (cursor_left(in) && *in->at >= '0' && *in->at <= '9' && number >> bits == 0)
        number = number * 10 + (cursor_u8(in) - '0');
    *version = *version << bits | number;
    return cursor_offset(in) > start && number >> bits == 0;
}

/* sys.version starts as in "3.9.2 (default" or "3.10.0rc1+ | packaged by". */
static uint32_t parse_version(struct cursor in)
{
    uint32_t version = 0;
    if (!read_version_part(&in, 8, &version) || !cursor_take(&in, ".") ||
        !read_version_part(&in, 8, &version) || !cursor_take(&in, ".") ||
        !read_version_part(&in, 8, &version))
        return 0;
    uint32_t level = LEVEL_FINAL;
    for (size_t i = 0; level == LEVEL_FINAL && i < COUNT_OF(level_marks); i++)
        level = cursor_take(&in, level_marks[i]) ? LEVEL_ALPHA + (uint32_t)i : level;
    version = version << 4 | level;
    read_version_part(&in, 4, &version);
    cursor_take(&in, "+");
    return cursor_take(&in, " (") || cursor_take(&in, " |") ? version : 0;
}

static uint64_t match_version_text(struct bytes data, uint64_t address)
{
    (void)address;
    for (size_t i = 0; i + 1 < data.size; i++) {
        bool may_start = data.data[i + 1] == '.' && (data.data[i] == '2' || data.data[i] == '3');
        uint32_t version = may_start ? parse_version(cursor_over(bytes_from(data, i), false)) : 0;
        if (version)
            return version;
    }
    return 0;
}

static void spell_version(char *text, uint32_t version)
{
    uint32_t level = (version >> 4 & 0xf) - LEVEL_ALPHA;
    int length = snprintf(text, VERSION_TEXT_SIZE, "%u.%u.%u", version >> 24, minor_version_of(version),
                          version >> 8 & 0xff);
    if (level < COUNT_OF(level_marks))
        snprintf(text + length, VERSION_TEXT_SIZE - (size_t)length, "%s%u", level_marks[level],
                 version & 0xf);
}

/* Before 3.11, only the text that the interpreter composes as it starts tells. 0 if it has not. */
static uint32_t read_version(struct python_runtime *runtime, const struct image *image, struct bytes start)
{
    struct target *target = runtime->target;
    if (bytes_start_with(start, DEBUG_OFFSETS_COOKIE)) {
        runtime->is_free_threaded = target_word(target, runtime->address + DEBUG_OFFSETS_FREE_THREADED) != 0;
        return (uint32_t)target_word(target, runtime->address + DEBUG_OFFSETS_VERSION);
    }
    uint64_t symbol = image_symbol(image, "Py_Version");
    return (uint32_t)(symbol ? target_word(target, symbol) : search_writable_data(image, match_version_text));
}

static int choose_layout(struct python_runtime *runtime, uint32_t version, struct bytes start,
                         struct error *err)
{
    if (!bytes_start_with(start, DEBUG_OFFSETS_COOKIE))
        start.size = 0;
    if (layout_choose(&runtime->layout, version, runtime->is_free_threaded, start, err))
        return -1;
    if (runtime->minor_version < FIRST_PUBLISHING_VERSION &&
        runtime->target->architecture != ARCHITECTURE_X86_64)
        return error_set(err, "jdpy knows the versions before 3.13 only on x86-64");
    return 0;
}

/* The first thread must say that it belongs to the first interpreter. */
static bool is_in_use(const struct python_runtime *runtime)
{
    const struct python_layout *layout = &runtime->layout;
    uint64_t interpreter = target_word(runtime->target, runtime->address + layout->runtime_interpreters);
    for (unsigned i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
        uint64_t thread = target_word(runtime->target, interpreter + layout->interpreter_threads);
        if (thread)
            return target_word(runtime->target, thread + layout->thread_interpreter) == interpreter;
        interpreter = target_word(runtime->target, interpreter + layout->interpreter_next);
    }
    return false;
}

/* `address` is 0 for a version so old that it has no _PyRuntime. */
static void try_candidate(struct search *search, const struct image *image, uint64_t address)
{
    struct python_runtime candidate = {.target = image->target, .address = address};
    uint8_t room[DEBUG_OFFSETS_ROOM];
    struct bytes start =
        bytes_of(room, target_read(image->target, address, room, sizeof room) ? sizeof room : 0);
    uint32_t version = read_version(&candidate, image, start);
    struct error why;
    search->has_unused_runtime = true;
    if (version == 0)
        return;
    candidate.minor_version = minor_version_of(version);
    spell_version(candidate.version, version);
    if (choose_layout(&candidate, version, start, &why)) {
        search->finding = RUNTIME_UNKNOWN;
        error_set(search->err, "%s: runs CPython %s, and %s", image->target->subject, candidate.version,
                  why.message);
    } else if (is_in_use(&candidate)) {
        search->finding = RUNTIME_FOUND;
        *search->runtime = candidate;
    }
}

static void try_exported(struct search *search, struct image *image)
{
    uint64_t address = image_symbol(image, "_PyRuntime");
    if (address || image_symbol(image, "Py_GetVersion"))
        try_candidate(search, image, address);
}

/* A program that links CPython in need not export it, and a core may be all that is left of a binary. */
static void try_unexported(struct search *search, struct image *image)
{
    uint64_t address = image_section(image, ".PyRuntime");
    if (!address && !image_binary(image))
        address = search_writable_data(image, match_cookie);
    if (address)
        try_candidate(search, image, address);
}

/* Of a core's program, which is its first image, or of a libpython. NULL if none is missing. */
static const char *missing_binary(const struct image_list *images)
{
    for (uint32_t i = 0; !images->target->is_live && i < images->images.count; i++) {
        uint32_t index = images->images.items[i].module;
        const struct module *module = index == NO_INDEX ? NULL : &images->modules->modules.items[index];
        if (module && !module->binary && (i == 0 || strstr(module->name, "python")))
            return module->problem_text;
    }
    return NULL;
}

static void explain_absence(const struct search *search, const struct image_list *images)
{
    const char *subject = images->target->subject;
    const char *problem = missing_binary(images);
    if (problem)
        error_set(search->err, "%s: needs the interpreter's binary, from --symbol-dir or --sysroot: %s",
                  subject, problem);
    else if (search->has_unused_runtime)
        error_set(search->err, "%s: has CPython loaded, but not running: it is starting, or has finished",
                  subject);
    else
        error_set(search->err, "%s: runs %s, which has no 64-bit CPython in it", subject,
                  images->target->name);
}

enum runtime_finding runtime_find(struct python_runtime *runtime, struct image_list *images,
                                  struct error *err)
{
    struct search search = {runtime, RUNTIME_ABSENT, false, err};
    for (uint32_t i = 0; search.finding != RUNTIME_FOUND && i < images->images.count; i++)
        try_exported(&search, &images->images.items[i]);
    for (uint32_t i = 0; search.finding == RUNTIME_ABSENT && i < images->images.count; i++)
        try_unexported(&search, &images->images.items[i]);
    if (search.finding == RUNTIME_ABSENT)
        explain_absence(&search, images);
    return search.finding;
}
