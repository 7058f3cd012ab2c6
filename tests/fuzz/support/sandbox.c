/* Keeps a target away from this machine's files, whatever paths its input names. The Makefile has the linker
 * send each function here that has a __wrap_ twin. libFuzzer uses some of them too, between runs. */
#include "tests/fuzz/support/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/base/file.h"

#define SEPARATOR "\n--next--\n"

enum {
    MOST_FILES = 4,
    DISK_SIZE = 8 << 20, /* so that a small compressed input cannot take long */
};

static struct {
    bool is_running;
    size_t written;
    unsigned file_count;
    int descriptors[MOST_FILES];
    char paths[MOST_FILES][32];
    struct sink sink;
} sandbox;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) /* NOLINT(readability-identifier-naming) */
{
    sandbox.is_running = true;
    sandbox.written = 0;
    fuzz_one(bytes_of(data, size));
    while (sandbox.file_count)
        close(sandbox.descriptors[--sandbox.file_count]);
    sandbox.is_running = false;
    return 0;
}

const char *fuzz_file(struct bytes contents)
{
    if (sandbox.file_count == MOST_FILES)
        return NULL;
    int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
    FUZZ_REQUIRE(descriptor >= 0 &&
                 write(descriptor, contents.data, contents.size) == (ssize_t)contents.size);
    FUZZ_REQUIRE(lseek(descriptor, 0, SEEK_SET) == 0);
    char *path = sandbox.paths[sandbox.file_count];
    snprintf(path, sizeof sandbox.paths[0], "/proc/self/fd/%d", descriptor);
    sandbox.descriptors[sandbox.file_count++] = descriptor;
    return path;
}

struct bytes fuzz_next_part(struct bytes *rest)
{
    const uint8_t *end = rest->size ? memmem(rest->data, rest->size, SEPARATOR, strlen(SEPARATOR)) : NULL;
    struct bytes part = end ? bytes_of(rest->data, (size_t)(end - rest->data)) : *rest;
    *rest = bytes_from(*rest, part.size + (end ? strlen(SEPARATOR) : 0));
    return part;
}

struct sink *fuzz_sink(void)
{
    struct error err;
    if (!sandbox.sink.buffer)
        FUZZ_REQUIRE(sink_open(&sandbox.sink, -1, false, 1, &err) == 0);
    sandbox.sink.used = 0;
    return &sandbox.sink;
}

void fuzz_touch(struct bytes data)
{
    if (data.size)
        sink_write(fuzz_sink(), data);
}

static bool is_hidden(const char *path)
{
    for (unsigned i = 0; i < sandbox.file_count; i++) {
        if (strcmp(path, sandbox.paths[i]) == 0)
            return false;
    }
    if (sandbox.is_running)
        errno = ENOENT;
    return sandbox.is_running;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

WRAP(open);
int __wrap_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return is_hidden(path) ? -1 : __real_open(path, flags, mode);
}

WRAP(stat);
int __wrap_stat(const char *path, struct stat *status)
{
    return is_hidden(path) ? -1 : __real_stat(path, status);
}

WRAP(opendir);
DIR *__wrap_opendir(const char *path)
{
    return is_hidden(path) ? NULL : __real_opendir(path);
}

WRAP(file_write_all);
int __wrap_file_write_all(int descriptor, struct bytes data)
{
    sandbox.written += data.size;
    errno = ENOSPC;
    return sandbox.written > DISK_SIZE ? -1 : __real_file_write_all(descriptor, data);
}

/* ASan knows where a block of the heap ends, but not where a mapped file does. */
WRAP(file_map_descriptor);
int __wrap_file_map_descriptor(int descriptor, struct mapped_file *file, struct error *err)
{
    (void)err;
    *file = (struct mapped_file){0};
    FUZZ_REQUIRE(fstat(descriptor, &file->status) == 0);
    size_t size = (size_t)file->status.st_size;
    if (size == 0)
        return 0;
    void *data = malloc(size);
    FUZZ_REQUIRE(data && pread(descriptor, data, size, 0) == (ssize_t)size);
    file->bytes = bytes_of(data, size);
    return 0;
}

WRAP(file_map);
int __wrap_file_map(const char *path, struct mapped_file *file, struct error *err)
{
    (void)path;
    (void)file;
    errno = ENOENT;
    return error_system(err, "cannot open");
}

WRAP(file_unmap);
void __wrap_file_unmap(struct mapped_file *file)
{
    free((void *)file->bytes.data);
    file->bytes = (struct bytes){0};
}

WRAP(file_release_pages);
void __wrap_file_release_pages(struct bytes part)
{
    (void)part;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
