/* Opens and recognises inputs. */
#include "libsym/inputs.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/base/spool.h"
#include "formats/base/text.h"
#include "formats/elf/elf_file.h"
#include "formats/jitdump/record.h"
#include "formats/perf/file.h"
#include "formats/perfmap/perfmap.h"

static int map_input(const char *path, struct mapped_file *file, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return spool_map(STDIN_FILENO, file, err);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return error_system(err, "cannot open");
    int result = spool_map(descriptor, file, err);
    close(descriptor);
    return result;
}

static int recognise(struct input *input, struct error *err)
{
    struct bytes contents = input->file.bytes;
    /* Children often leave empty dumps and maps, which a wildcard then names. Only the name can tell. */
    if (contents.size == 0 && text_ends_with(input->path, ".dump"))
        input->kind = INPUT_JITDUMP;
    else if (contents.size == 0 && text_ends_with(input->path, ".map"))
        input->kind = INPUT_PERF_MAP;
    else if (contents.size == 0)
        return error_set(err, "is empty");
    else if (perf_is_recording(contents))
        input->kind = INPUT_RECORDING;
    else if (jitdump_is_dump(contents))
        input->kind = INPUT_JITDUMP;
    else if (perfmap_is_map(contents))
        input->kind = INPUT_PERF_MAP;
    else if (elf_is_elf(contents))
        return error_set(
            err, "is a program or library, not a recording; binaries are found through the recording");
    else
        return error_set(err, "is not a perf.data file, a jitdump or a perf map");
    return 0;
}

static bool is_listed(const input_list *inputs, const struct input *input)
{
    for (uint32_t i = 0; i < inputs->count; i++) {
        if (is_same_file(&inputs->items[i].file.status, &input->file.status))
            return true;
    }
    return false;
}

int inputs_add(input_list *inputs, const char *path, struct error *err)
{
    struct input input = {.path = strcmp(path, "-") == 0 ? "standard input" : path};
    int status = map_input(path, &input.file, err) ? -1 : recognise(&input, err);
    if (status == 0 && !is_listed(inputs, &input)) {
        if (vector_push(inputs, input))
            return 0;
        status = error_memory(err);
    }
    file_unmap(&input.file);
    return status ? error_in_file(err, input.path) : 0;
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
        file_unmap(&inputs->items[i].file);
    vector_free(inputs);
}
