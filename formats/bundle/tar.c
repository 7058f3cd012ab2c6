/* Drives libarchive. */
#include "formats/bundle/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

#include "formats/base/loader.h"
#include "formats/base/text.h"

#define LIBRARY_NAME "libarchive.so.13"

enum {
    NAME_FIELD_SIZE = 100,
    MAGIC_OFFSET = 257,
    MOST_MEMBERS = 1 << 20,
    CHUNK_SIZE = 1 << 16,
    MEMBER_MODE = 0600, /* so that `tar x` shows no secret to other users */
};

/* clang-format off */
#define FUNCTIONS(X) \
    X(archive_read_new) X(archive_read_support_format_tar) X(archive_read_open_memory) X(archive_free) \
    X(archive_read_next_header) X(archive_read_data_block) X(archive_filter_bytes) X(archive_error_string) \
    X(archive_entry_new) X(archive_entry_free) X(archive_entry_pathname) X(archive_entry_filetype) \
    X(archive_entry_hardlink) X(archive_entry_sparse_count) X(archive_entry_size) X(archive_entry_set_size) \
    X(archive_entry_set_pathname) X(archive_entry_set_mode) X(archive_write_new) X(archive_write_open) \
    X(archive_write_set_format_gnutar) X(archive_write_set_bytes_per_block) X(archive_write_header) \
    X(archive_write_data) X(archive_write_close) X(archive_set_error) X(archive_errno)
/* clang-format on */

struct library {
    FUNCTIONS(LOADER_FIELD)
};

static int fail(const struct library *library, struct archive *archive, const char *what, struct error *err)
{
    if (library->archive_errno(archive) == ENOMEM)
        return error_memory(err);
    const char *cause = library->archive_error_string(archive);
    return error_set(err, "%s: %s", what, cause ? cause : "no cause is given");
}

/* A warning is a success. One comes for each name that the locale cannot spell, even a file's owner's.
 * ARCHIVE_RETRY is a failure here: a second try would skip a damaged header, and so lose a member. */
static bool has_succeeded(int status)
{
    return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

bool tar_starts_with(struct bytes contents, const char *name)
{
    struct cursor in = cursor_over(contents, false);
    return bytes_equal(cursor_padded_string(&in, NAME_FIELD_SIZE), bytes_of_string(name)) &&
           bytes_start_with(bytes_from(contents, MAGIC_OFFSET), "ustar");
}

static bool is_plain(const struct library *library, struct archive_entry *entry)
{
    const char *name = library->archive_entry_pathname(entry);
    if (!name || name[0] == '/' || strlen(name) > NAME_FIELD_SIZE || strcmp(name, "..") == 0 ||
        text_starts_with(name, "../") || strstr(name, "/../") || text_ends_with(name, "/.."))
        return false;
    return library->archive_entry_filetype(entry) == AE_IFREG && !library->archive_entry_hardlink(entry) &&
           library->archive_entry_sparse_count(entry) == 0;
}

/* libarchive says how far it has read, but does not promise that a member's data starts there. So the slice
 * is checked against the blocks that it gives, which costs nothing while they point into the slice. */
static bool is_member_data(const struct library *library, struct archive *archive, struct bytes slice)
{
    size_t checked = 0;
    while (checked < slice.size) {
        const void *block = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        if (!has_succeeded(library->archive_read_data_block(archive, &block, &size, &offset)) ||
            (uint64_t)offset != checked || size == 0 || size > slice.size - checked)
            return false;
        if (block != slice.data + checked && memcmp(block, slice.data + checked, size) != 0)
            return false;
        checked += size;
    }
    return true;
}

static int list_members(const struct library *library, struct archive *archive, struct bytes contents,
                        struct arena *names, tar_members *members, struct error *err)
{
    struct archive_entry *entry;
    int status = library->archive_read_support_format_tar(archive);
    if (has_succeeded(status))
        status = library->archive_read_open_memory(archive, contents.data, contents.size);
    while (has_succeeded(status)) {
        status = library->archive_read_next_header(archive, &entry);
        if (!has_succeeded(status) || !is_plain(library, entry))
            continue;
        uint64_t size = (uint64_t)library->archive_entry_size(entry);
        struct tar_member member = {
            arena_copy(names, bytes_of_string(library->archive_entry_pathname(entry))),
            bytes_slice(contents, (uint64_t)library->archive_filter_bytes(archive, 0), size)};
        if (members->count == MOST_MEMBERS)
            return error_limit(err, "has more than %d members, which is the limit", MOST_MEMBERS);
        if (!member.name || !vector_push(members, member))
            return error_memory(err);
        if (member.contents.size != size)
            return error_set(err, "is cut short, within %s", member.name);
        if (!is_member_data(library, archive, member.contents))
            return error_set(err, "is damaged, within %s", member.name);
    }
    return status == ARCHIVE_EOF ? 0 : fail(library, archive, "is cut short or damaged", err);
}

int tar_read(struct bytes contents, struct arena *names, tar_members *members, struct error *err)
{
    struct library library;
    if (LOADER_OPEN(LIBRARY_NAME, FUNCTIONS, &library, err))
        return -1;
    struct archive *archive = library.archive_read_new();
    if (!archive)
        return error_memory(err);
    int status = list_members(&library, archive, contents, names, members, err);
    library.archive_free(archive);
    return status;
}

/* libarchive's own zstd filter writes no checksum, so damage in storage would pass unseen. */
struct target {
    const struct library *library;
    struct sink *out;
    ZSTD_CCtx *zstd; /* or NULL */
};

static bool emit(struct target *target, struct bytes data, ZSTD_EndDirective directive)
{
    if (!target->zstd) {
        sink_write(target->out, data);
        return true;
    }
    uint8_t chunk[CHUNK_SIZE];
    ZSTD_inBuffer input = {data.data, data.size, 0};
    size_t pending;
    do {
        ZSTD_outBuffer output = {chunk, sizeof chunk, 0};
        pending = ZSTD_compressStream2(target->zstd, &output, &input, directive);
        if (ZSTD_isError(pending))
            return false;
        sink_write(target->out, bytes_of(chunk, output.pos));
    } while (directive == ZSTD_e_end ? pending > 0 : input.pos < input.size);
    return true;
}

static la_ssize_t take_block(struct archive *archive, void *context, const void *data, size_t size)
{
    struct target *target = context;
    if (emit(target, bytes_of(data, size), ZSTD_e_continue))
        return (la_ssize_t)size;
    target->library->archive_set_error(archive, EIO, "%s", "zstd failed");
    return -1;
}

static bool write_member(const struct library *library, struct archive *archive, struct tar_member member)
{
    struct archive_entry *entry = library->archive_entry_new();
    if (!entry)
        return false;
    library->archive_entry_set_pathname(entry, member.name);
    library->archive_entry_set_mode(entry, AE_IFREG | MEMBER_MODE);
    library->archive_entry_set_size(entry, (la_int64_t)member.contents.size);
    bool ok = has_succeeded(library->archive_write_header(archive, entry));
    library->archive_entry_free(entry);
    for (size_t at = 0; ok && at < member.contents.size;) {
        struct bytes part = bytes_slice(member.contents, at, CHUNK_SIZE);
        la_ssize_t written = library->archive_write_data(archive, part.data, part.size);
        ok = written > 0;
        at += (size_t)written;
    }
    return ok;
}

static bool write_members(const struct library *library, struct archive *archive, const tar_members *members,
                          struct target *target)
{
    bool ok = library->archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
              library->archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
              library->archive_write_open(archive, target, NULL, take_block, NULL) == ARCHIVE_OK;
    for (uint32_t i = 0; ok && i < members->count; i++)
        ok = write_member(library, archive, members->items[i]);
    return ok && library->archive_write_close(archive) == ARCHIVE_OK &&
           emit(target, bytes_of("", 0), ZSTD_e_end);
}

int tar_write(const tar_members *members, bool is_zstd, struct sink *out, struct error *err)
{
    struct library library;
    if (LOADER_OPEN(LIBRARY_NAME, FUNCTIONS, &library, err))
        return -1;
    struct target target = {&library, out, is_zstd ? ZSTD_createCCtx() : NULL};
    struct archive *archive = library.archive_write_new();
    int status = 0;
    if (!archive || (is_zstd && !target.zstd))
        status = error_memory(err);
    else if (is_zstd && ZSTD_isError(ZSTD_CCtx_setParameter(target.zstd, ZSTD_c_checksumFlag, 1)))
        status = error_set(err, "cannot write the bundle: zstd refuses to add a checksum");
    else if (!write_members(&library, archive, members, &target))
        status = fail(&library, archive, "cannot write the bundle", err);
    if (archive)
        library.archive_free(archive);
    ZSTD_freeCCtx(target.zstd);
    return status;
}
