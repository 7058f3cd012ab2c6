/* The system calls behind reading and writing whole files. */
#include "formats/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "formats/base/limits.h"
#include "formats/base/vector.h"

enum {
    READ_SIZE = 1 << 16,
};

int file_status(int descriptor, struct stat *status)
{
    if (fstat(descriptor, status))
        return -1;
    if (fgetxattr(descriptor, ACCESS_LIST_ATTRIBUTE, NULL, 0) > 0)
        status->st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
    return 0;
}

/* Leaves the descriptor at the start of the file. */
static uint64_t count_hole_bytes(int descriptor, off_t size)
{
    uint64_t total = 0;
    off_t data = 0;
    for (off_t hole; (hole = lseek(descriptor, data, SEEK_HOLE)) >= 0 && hole < size;) {
        data = lseek(descriptor, hole, SEEK_DATA);
        if (data <= hole)
            data = size;
        total += (uint64_t)(data - hole);
    }
    lseek(descriptor, 0, SEEK_SET);
    return total;
}

/* The path may have come to name another file since it was looked at. */
static int check_opened(int descriptor, struct stat *status, struct error *err)
{
    if (file_status(descriptor, status))
        return error_system(err, "cannot read");
    uint64_t size = (uint64_t)status->st_size;
    if (!S_ISREG(status->st_mode))
        return error_set(err, "is not a regular file");
    if (size > LARGEST_FOUND_FILE)
        return error_limit(err, "is larger than the limit of %" PRIu64 " GiB", LARGEST_FOUND_FILE >> 30);
    if (size > MOST_HOLE_BYTES && count_hole_bytes(descriptor, status->st_size) > MOST_HOLE_BYTES)
        return error_limit(err, "is sparse, with more holes than the limit of %" PRIu64 " MiB",
                           MOST_HOLE_BYTES >> 20);
    return 0;
}

int file_open_regular(const char *path, struct stat *status, struct error *err)
{
    if (stat(path, status))
        return error_system(err, "cannot open");
    if (!S_ISREG(status->st_mode))
        return error_set(err, "is not a regular file");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return error_system(err, "cannot open");
    if (check_opened(descriptor, status, err) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int file_map_descriptor(int descriptor, struct mapped_file *file, struct error *err)
{
    *file = (struct mapped_file){0};
    if (file_status(descriptor, &file->status))
        return error_system(err, "cannot read");
    size_t size = (size_t)file->status.st_size;
    if (size == 0)
        return 0;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (data == MAP_FAILED)
        return error_system(err, "cannot map");
    file->bytes = bytes_of(data, size);
    return 0;
}

int file_map(const char *path, struct mapped_file *file, struct error *err)
{
    struct stat status;
    int descriptor = file_open_regular(path, &status, err);
    if (descriptor < 0)
        return -1;
    int result = file_map_descriptor(descriptor, file, err);
    close(descriptor);
    return result;
}

int file_allow_writing(const struct mapped_file *file, struct error *err)
{
    if (file->bytes.size && mprotect((void *)file->bytes.data, file->bytes.size, PROT_READ | PROT_WRITE))
        return error_system(err, "cannot map");
    return 0;
}

void file_release_pages(struct bytes part)
{
    if (part.size == 0)
        return;
    size_t misalignment = (uintptr_t)part.data % (size_t)getpagesize();
    madvise((void *)(part.data - misalignment), part.size + misalignment, MADV_DONTNEED);
}

void file_unmap(struct mapped_file *file)
{
    if (file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
    file->bytes = (struct bytes){0};
}

static int read_to_end(int descriptor, size_t size_limit, struct bytes *contents, struct error *err)
{
    VECTOR(uint8_t) data = {0};
    ssize_t length;
    do {
        length = -1;
        errno = EFBIG;
        if (data.count <= size_limit && vector_reserve(&data, (size_t)data.count + READ_SIZE))
            length = TEMP_FAILURE_RETRY(read(descriptor, data.items + data.count, READ_SIZE));
        data.count += length > 0 ? (uint32_t)length : 0;
    } while (length > 0);
    if (length < 0) {
        error_system(err, "cannot read");
        vector_free(&data);
        return -1;
    }
    *contents = bytes_of(data.items, data.count);
    return 0;
}

int file_read(const char *path, size_t size_limit, struct bytes *contents, struct error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return error_system(err, "cannot open");
    int result = read_to_end(descriptor, size_limit, contents, err);
    close(descriptor);
    return result;
}

int file_write_all(int descriptor, struct bytes data)
{
    while (data.size) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, data.data, data.size));
        /* Whoever shares an inherited pipe or terminal may have made it non-blocking. */
        if (written < 0 && errno == EAGAIN &&
            TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1)) > 0)
            continue;
        if (written < 0)
            return -1;
        data = bytes_from(data, (size_t)written);
    }
    return 0;
}
