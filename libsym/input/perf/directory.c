/* Finds and maps the parts of a recording that is a directory. */
#include "libsym/input/perf/directory.h"

#include <dirent.h>
#include <stdio.h>

#include "formats/base/text.h"
#include "formats/perf/file.h"

#define PART_PREFIX DIRECTORY_MAIN_FILE "."

static int is_part(const struct dirent *entry)
{
    if (!text_starts_with(entry->d_name, PART_PREFIX))
        return false;
    const char *number = entry->d_name + strlen(PART_PREFIX);
    return *number && number[strspn(number, "0123456789")] == '\0';
}

static int add_part(struct input *input, const char *name, struct error *err)
{
    char *path;
    if (asprintf(&path, "%s/%s", input->directory, name) < 0)
        return error_memory(err);
    struct mapped_file part;
    int status = file_map(path, &part, err);
    free(path);
    if (status)
        return error_in_file(err, name);
    if (vector_push(&input->parts, part))
        return 0;
    file_unmap(&part);
    return error_memory(err);
}

static int add_parts(struct input *input, struct error *err)
{
    struct dirent **entries;
    int count = scandir(input->directory, &entries, is_part, versionsort);
    if (count < 0)
        return error_system(err, "cannot list its directory");
    int status = 0;
    for (int i = 0; i < count; i++) {
        if (status == 0)
            status = add_part(input, entries[i]->d_name, err);
        if (status == 0 && strtol(entries[i]->d_name + strlen(PART_PREFIX), NULL, 10) >= count)
            input->lacks_parts = true;
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

int directory_open(struct input *input, const char *main_path, struct error *err)
{
    input->directory = realpath(main_path, NULL);
    if (!input->directory)
        return error_system(err, "cannot find its directory");
    char *slash = strrchr(input->directory, '/');
    slash[slash == input->directory] = '\0';
    return perf_has_parts(input->file.bytes) ? add_parts(input, err) : 0;
}
