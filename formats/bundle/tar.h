/* Tar files of plain members, through libarchive, which is loaded on first use. Nothing is extracted. */
#pragma once

#include "formats/base/arena.h"
#include "formats/base/sink.h"
#include "formats/base/vector.h"

struct tar_member {
    const char *name;
    struct bytes contents;
};

typedef VECTOR(struct tar_member) tar_members;

/* Needs only the first block, and does not load libarchive. */
bool tar_starts_with(struct bytes contents, const char *name);

/* Lists the regular, whole files that have plain relative names, as slices of `contents`. */
int tar_read(struct bytes contents, struct arena *names, tar_members *members, struct error *err);

/* The bytes depend on the members alone. A failure to write is left in the sink. */
int tar_write(const tar_members *members, bool is_zstd, struct sink *out, struct error *err);
