/* Opens and recognises inputs. */
#include "libsym/input/inputs.h"

#include <stdio.h>

#include "formats/base/text.h"
#include "formats/bundle/bundle.h"
#include "formats/perf/file.h"
#include "libsym/input/bundle/unpack.h"
#include "libsym/input/perf/directory.h"
#include "libsym/input/readers.h"

static bool is_input(struct bytes start)
{
    enum input_kind kind;
    struct error unused;
    return bundle_is_bundle(start) || readers_recognise(start, &kind, &unused) == 0;
}

/* Also before the extension of a compressor. */
static bool has_extension(const char *path, const char *extension)
{
    const char *found = strstr(text_base_name(path), extension);
    return text_ends_with(path, extension) || (found && found[strlen(extension)] == '.');
}

static int recognise(struct input *input, struct error *err)
{
    if (bundle_is_bundle(input->file.bytes))
        return 0;
    if (input->file.bytes.size)
        return readers_recognise(input->file.bytes, &input->kind, err);
    if (input->wrapping_fault)
        return error_set(err, "is compressed, and is cut short or damaged before any of its contents");
    /* Children often leave empty dumps and maps, which a wildcard then names. Only the name can tell. */
    if (has_extension(input->path, ".dump"))
        input->kind = INPUT_JITDUMP;
    else if (has_extension(input->path, ".map"))
        input->kind = INPUT_PERF_MAP;
    else
        return error_set(err, "is empty");
    return 0;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static int open_file(struct input *input, const char *path, bool is_in_directory, struct error *err)
{
    if (spool_map(path, &input->file, err) ||
        spool_unwrap(&input->file, is_input, &input->wrapping_fault, err) || recognise(input, err))
        return -1;
    bool has_parts = perf_has_parts(input->file.bytes);
    bool may_have_parts = has_parts && strcmp(path, "-") != 0 && is_regular_file(path);
    if ((is_in_directory || may_have_parts) && directory_open(input, path, err))
        return -1;
    if (has_parts && input->parts.count == 0)
        return error_set(err, "is only the header of a `perf record --threads` directory; give the whole "
                              "directory, with its data.N files");
    return 0;
}

static int open_input(struct input *input, const char *path, struct error *err)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) || !S_ISDIR(status.st_mode))
        return open_file(input, path, false, err);
    char *main_path;
    if (asprintf(&main_path, "%s/" DIRECTORY_MAIN_FILE, path) < 0)
        return error_memory(err);
    int result = is_regular_file(main_path)
                     ? open_file(input, main_path, true, err)
                     : error_set(err, "is a directory, but not a recording: it has no file named `data`");
    free(main_path);
    return result;
}

static void close_input(struct input *input)
{
    if (input->bundle) {
        unpack_close(input);
        return;
    }
    file_unmap(&input->file);
    for (uint32_t i = 0; i < input->parts.count; i++)
        file_unmap(&input->parts.items[i]);
    vector_free(&input->parts);
    free(input->directory);
}

int inputs_add(input_list *inputs, const char *path, struct error *err)
{
    struct input input = {.path = strcmp(path, "-") == 0 ? "standard input" : path};
    int status = open_input(&input, path, err);
    uint64_t inode = input.file.status.st_ino;
    uint32_t device = (uint32_t)input.file.status.st_dev;
    uint32_t listed = index_map_get(&inputs->by_file, inode, device);
    bool is_listed =
        listed < inputs->count && is_same_file(&inputs->items[listed].file.status, &input.file.status);
    if (status == 0 && !is_listed && !index_map_put(&inputs->by_file, inode, device, inputs->count))
        status = error_memory(err);
    if (status == 0 && !is_listed) {
        if (bundle_is_bundle(input.file.bytes) && !input.directory)
            status = unpack_inputs(inputs, &input, err);
        else if (!vector_push(inputs, input))
            status = error_memory(err);
        if (status == 0)
            return 0;
    }
    close_input(&input);
    return status ? error_in_file(err, input.path) : 0;
}

const struct input *inputs_with_samples(const input_list *inputs)
{
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (input_has_samples(&inputs->items[i]))
            return &inputs->items[i];
    }
    return NULL;
}

uint32_t inputs_count_with_samples(const input_list *inputs)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < inputs->count; i++)
        count += input_has_samples(&inputs->items[i]);
    return count;
}

int inputs_check_not_empty(const input_list *inputs, struct error *err)
{
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i].file.bytes.size)
            return 0;
    }
    return inputs->count ? error_set(err, "%s: is empty", inputs->items[0].path) : 0;
}

void inputs_free(input_list *inputs)
{
    for (uint32_t i = 0; i < inputs->count; i++)
        close_input(&inputs->items[i]);
    vector_free(inputs);
    index_map_free(&inputs->by_file);
}
