/* Copies streams to nameless files. */
#include "formats/base/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 1 << 16,
};

int spool_open(struct error *err)
{
    const char *folder = getenv("TMPDIR");
    int descriptor = open(folder && *folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        descriptor = memfd_create("input", MFD_CLOEXEC);
    return descriptor < 0 ? error_system(err, "cannot make room for the stream") : descriptor;
}

static int copy_stream(int source, int target, struct error *err)
{
    uint8_t chunk[CHUNK_SIZE];
    for (;;) {
        ssize_t length = TEMP_FAILURE_RETRY(read(source, chunk, sizeof chunk));
        if (length <= 0)
            return length ? error_system(err, "cannot read") : 0;
        if (file_write_all(target, bytes_of(chunk, (size_t)length)))
            return error_system(err, "cannot keep the stream in TMPDIR");
    }
}

static int map_descriptor(int descriptor, struct mapped_file *file, struct error *err)
{
    struct stat status;
    if (fstat(descriptor, &status))
        return error_system(err, "cannot read");
    if (S_ISREG(status.st_mode))
        return file_map_descriptor(descriptor, file, err);
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode))
        return error_set(err, "is not a file or a pipe");
    int copy = spool_open(err);
    if (copy < 0)
        return -1;
    int result = copy_stream(descriptor, copy, err) ? -1 : file_map_descriptor(copy, file, err);
    close(copy);
    return result;
}

int spool_map(const char *path, struct mapped_file *file, struct error *err)
{
    if (strcmp(path, "-") == 0)
        return map_descriptor(STDIN_FILENO, file, err);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return error_system(err, "cannot open");
    int result = map_descriptor(descriptor, file, err);
    close(descriptor);
    return result;
}

int spool_unwrap(struct mapped_file *file, content_test *is_wanted, enum wrapping_fault *fault,
                 struct error *err)
{
    *fault = WRAPPING_SOUND;
    if (!unwrap_is_needed(file->bytes))
        return 0;
    int copy = spool_open(err);
    if (copy < 0)
        return -1;
    struct mapped_file contents;
    int result = unwrap_into(file->bytes, copy, is_wanted, fault, err)
                     ? -1
                     : file_map_descriptor(copy, &contents, err);
    close(copy);
    if (result)
        return -1;
    file_unmap(file);
    file->bytes = contents.bytes;
    return 0;
}
