/* Classifies mappings by the names that the kernel and perf give them. */
#include "libsym/input/perf/survey.h"

#include "formats/markers/markers.h"

/* Some look like files, but hold only what the process wrote into them. */
static bool is_anonymous(struct bytes path)
{
    static const char *const prefixes[] = {
        "//anon", "/anon_hugepage", "/dev/zero", MEMFD_PREFIX, "/SYSV", "[anon", "[heap]", "[stack",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (bytes_start_with(path, prefixes[i]))
            return true;
    }
    return path.size == 0;
}

/* A loader maps a library privately, and a JIT needs a shared mapping, to write its code through another.
 * Only MMAP2, which has an inode or a build id, says which it is. */
static bool is_library_in_memory(const struct perf_mmap *mmap)
{
    return bytes_start_with(mmap->path, MEMFD_PREFIX) &&
           (mmap->build_id.size || (mmap->inode && !mmap->is_shared));
}

static bool has_name_like(struct bytes path, const char *prefix, const char *suffix)
{
    const uint8_t *slash = memrchr(path.data, '/', path.size);
    struct bytes name = slash ? bytes_from(path, (size_t)(slash - path.data) + 1) : path;
    return bytes_start_with(name, prefix) &&
           bytes_equal(bytes_from(name, name.size - strlen(suffix)), bytes_of_string(suffix));
}

static void classify_user_module(const struct perf_mmap *mmap, struct module_identity *identity)
{
    identity->kind = bytes_start_with(identity->path, "/") ? MODULE_FILE : MODULE_SPECIAL;
    if (!bytes_equal(identity->path, bytes_of_string(VDSO_PATH)))
        return;
    /* A 32-bit process has another vDSO than we have. */
    if (mmap->address > UINT32_MAX)
        identity->kind = MODULE_VDSO;
    else
        identity->path = bytes_of_string("[vdso32]");
}

/* perf names the kernel's mapping after a symbol, and gives that symbol's address as the offset. */
static bool note_kernel_base(struct recording *recording, const struct perf_mmap *mmap,
                             struct mapping *mapping)
{
    struct origin *origin = &recording->session->modules.origin;
    origin->kernel_base_symbol =
        arena_copy(&recording->session->modules.arena, bytes_from(mmap->path, strlen(KERNEL_PATH)));
    origin->kernel_base = mmap->file_offset;
    origin->kernel_size = mmap->size;
    mapping->file_offset = mapping->start - origin->kernel_base;
    return origin->kernel_base_symbol != NULL;
}

static bool identify_module(struct recording *recording, const struct perf_mmap *mmap, bool is_kernel,
                            struct mapping *mapping)
{
    struct module_identity identity = {
        .path = mmap->path,
        .build_id = mmap->build_id,
        .device = mmap->device,
        .inode = mmap->inode,
        .inode_generation = mmap->inode_generation,
        .is_injected = mapping->is_injected,
        .mapped_time = mapping->time,
        .mapped_offset = mmap->file_offset,
        .mapped_size = mmap->size,
    };
    identity.is_deleted = modules_strip_deleted_suffix(&identity.path);
    if (!is_kernel) {
        classify_user_module(mmap, &identity);
    } else if (bytes_start_with(mmap->path, KERNEL_PATH)) {
        identity.kind = MODULE_KERNEL;
        identity.path = bytes_of_string(KERNEL_PATH);
        if (!note_kernel_base(recording, mmap, mapping))
            return false;
    } else {
        identity.kind = MODULE_KERNEL_MODULE;
    }
    if (identity.kind != MODULE_FILE && identity.kind != MODULE_KERNEL)
        mapping->file_offset = 0;
    mapping->module = modules_intern(&recording->session->modules, &identity);
    if (identity.kind == MODULE_KERNEL)
        recording->session->kernel_module = mapping->module;
    return mapping->module != NO_INDEX;
}

bool survey_mapping(struct survey *survey, const struct perf_record *record, uint64_t time)
{
    struct recording *recording = survey->recording;
    struct perf_mmap mmap;
    if (!perf_read_mmap(record, &mmap))
        return survey_skip_damaged(survey);
    if (mmap.pid != KERNEL_PID)
        survey->latest_pid = mmap.pid;
    survey->partial_mapping_lists += mmap.ends_partial_list;
    enum cpu_mode mode = perf_mode_of_flags(record->flags);
    bool is_kernel = mode == CPU_MODE_KERNEL || mmap.pid == KERNEL_PID;
    struct change change = {.time = time, .pid = is_kernel ? KERNEL_PID : mmap.pid, .tid = mmap.tid};
    struct bytes path = mmap.path;
    bool is_deleted = modules_strip_deleted_suffix(&path);
    bool is_file = is_kernel || !is_anonymous(path) || is_library_in_memory(&mmap);
    if (jit_path_is_of_dump(path)) {
        change.kind = CHANGE_DUMP;
        change.text = string_intern(recording->session->processes.strings, path);
        return vector_push(&recording->changes, change);
    }
    struct marker_owner owner = markers_owner(path);
    if (owner.pid) {
        struct mapped_markers markers = {string_intern(recording->session->processes.strings, path), mmap.pid,
                                         owner.tid == owner.pid ? mmap.pid : mmap.tid};
        return vector_push(&recording->marker_files, markers);
    }
    if (!mmap.is_executable || perf_is_guest_mode(mode))
        return true;
    change.kind = CHANGE_MAPPING;
    change.mapping = (struct mapping){
        .time = time,
        .start = mmap.address,
        .end = mmap.size > UINT64_MAX - mmap.address ? UINT64_MAX : mmap.address + mmap.size,
        .file_offset = mmap.file_offset,
        .module = NO_INDEX,
        .is_shared = mmap.is_shared && !is_file,
        .may_be_copy = !is_kernel && (!is_file || is_deleted),
        .is_injected = has_name_like(path, "jitted-", ".so"),
    };
    if (is_file && !identify_module(recording, &mmap, is_kernel, &change.mapping))
        return false;
    return vector_push(&recording->changes, change);
}

bool survey_kernel_symbol(struct survey *survey, const struct perf_record *record, uint64_t time)
{
    struct perf_kernel_symbol symbol;
    if (!perf_read_kernel_symbol(record, &symbol))
        return survey_skip_damaged(survey);
    if (symbol.is_removed)
        return true;
    struct module_identity identity = {.kind = MODULE_KERNEL_ROUTINE, .path = symbol.name};
    struct change change = {.time = time, .kind = CHANGE_MAPPING, .pid = KERNEL_PID};
    change.mapping = (struct mapping){
        .time = time,
        .start = symbol.address,
        .end = symbol.address + symbol.size,
        .module = modules_intern(&survey->recording->session->modules, &identity),
    };
    return change.mapping.module != NO_INDEX && vector_push(&survey->recording->changes, change);
}
