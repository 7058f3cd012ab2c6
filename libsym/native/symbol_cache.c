/* An entry is named by the build id. Stripping and editing a file keep that, so the entry also holds a
 * fingerprint of the DWARF that it was made from. Without a build id, the name is a hash of all its DWARF. */
#include "libsym/native/symbol_cache.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "libsym/native/cache_folder.h"
#include "libsym/native/dwarf_source.h"
#include "libsym/native/index_source.h"
#include "libsym/native/indexer.h"

enum {
    /* Raise it when the DWARF reader's answers change, so that the entries of earlier builds are made anew.
     */
    READER_EDITION = 1,
    HASHED_END_SIZE = 2048,
    SHORTEST_ID = 8,
};

struct cached_index {
    struct cache_folder folder;
    bool was_sought;
    bool is_usable;
    struct index_source index;
    const char *event; /* for the trace */
    bool has_failed;   /* and then for a note */
};

void symbol_cache_offer(struct finder *finder, struct binary *binary)
{
    struct stored_dwarf stored = dwarf_source_stored(binary);
    if (!finder->options->symbol_cache.path || !dwarf_is_stored(&stored))
        return;
    binary->cached = arena_allocate(&binary->names, sizeof *binary->cached);
    if (binary->cached)
        binary->cached->folder = finder->options->symbol_cache;
}

/* Reading every byte would cost much of what the cache saves. */
static uint64_t hash_sections(uint64_t hash, struct stored_dwarf stored)
{
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++) {
        struct bytes bytes = stored.of[i].bytes;
        hash = hash_words(hash, hash_words(bytes.size, stored.of[i].size));
        hash = hash_words(hash, index_hash_bytes(bytes_slice(bytes, 0, HASHED_END_SIZE)));
        hash = hash_words(hash,
                          index_hash_bytes(bytes_from(bytes, bytes.size - MIN(bytes.size, HASHED_END_SIZE))));
    }
    return hash_words(hash, stored.code_start);
}

static uint64_t fingerprint_of(const struct binary *binary)
{
    uint64_t hash = hash_words(index_hash_bytes(bytes_of_string(JD2FF_VERSION)), READER_EDITION);
    hash = hash_words(hash, hash_words(binary->base_address, binary->wants_scopes));
    return hash_sections(hash_sections(hash, dwarf_source_stored(binary)),
                         elf_stored_dwarf(&binary->supplement, ""));
}

static const char *id_of_entry(struct binary *binary)
{
    if (binary->build_id.size >= SHORTEST_ID)
        return text_hex(&binary->names, build_id_bytes(&binary->build_id));
    struct stored_dwarf stored = dwarf_source_stored(binary);
    uint64_t hash = 0;
    for (int i = 0; i < DEBUG_SECTION_COUNT; i++) {
        struct bytes bytes = stored.of[i].bytes;
        hash = hash_words(hash, hash_words(bytes.size, libdeflate_crc32(0, bytes.data, bytes.size)));
    }
    return arena_format(&binary->names, "%016" PRIx64, hash);
}

static bool open_entry(struct cached_index *cached, const char *name, uint64_t fingerprint)
{
    struct error ignored;
    struct index_source *index = &cached->index;
    if (cache_folder_map(&cached->folder, name, &index->mapped, &ignored) == 0 &&
        gsym_open(&index->gsym, index->mapped.bytes, &ignored) == 0 &&
        index->gsym.notes.fingerprint == fingerprint && gsym_is_intact(&index->gsym)) {
        cached->is_usable = !(index->gsym.notes.flags & GSYM_IS_EMPTY_MARK);
        return true;
    }
    file_unmap(&index->mapped);
    return false;
}

/* It has no id, so that a symbol folder does not offer it as an index. */
static int write_empty_mark(uint64_t fingerprint, struct sink *out, struct error *err)
{
    struct gsym_writer writer = {.notes = {.fingerprint = fingerprint, .flags = GSYM_IS_EMPTY_MARK}};
    int status = gsym_write(&writer, out, err);
    gsym_writer_free(&writer);
    return status;
}

static int begin_entry(const struct binary *binary, const char *name, struct output_file *file,
                       struct error *err)
{
    struct audience audience = {0};
    for (enum binary_role role = 0; role < BINARY_ROLE_COUNT; role++) {
        if (binary->files[role].contents.size)
            audience_narrow(&audience, &binary->files[role].status);
    }
    return cache_folder_begin(&binary->cached->folder, name, &audience, file, err);
}

/* A look-up reports only the damage that it meets, and files beside a binary may come and go. An index can
 * follow neither, so such DWARF gets a mark that saves trying again. */
static int write_entry(struct binary *binary, const char *name, const struct index_request *request,
                       struct error *err)
{
    struct output_file file;
    int status = begin_entry(binary, name, &file, err);
    bool is_split = status == 0 && binary_reads_beside(binary);
    if (status == 0 && !is_split)
        status = indexer_write_all(binary, request, &file.sink, err);
    if (status == 0 && (is_split || binary->sources_problem)) {
        output_file_close(&file);
        status = begin_entry(binary, name, &file, err)
                     ? -1
                     : write_empty_mark(request->fingerprint, &file.sink, err);
    }
    if (status == 0)
        status = cache_folder_commit(&binary->cached->folder, &file, err);
    output_file_close(&file);
    return status;
}

static bool seek_entry(struct binary *binary, unsigned jobs)
{
    struct cached_index *cached = binary->cached;
    const char *id = id_of_entry(binary);
    const char *name = id ? arena_format(&binary->names, "%s%s" CACHED_INDEX_ENDING, id,
                                         binary->wants_scopes ? "" : ".plain")
                          : NULL;
    struct index_request request = {jobs, GSYM_IS_EXACT | GSYM_HAD_DEBUG_FILE, fingerprint_of(binary),
                                    .takes_only_dwarf = true};
    cached->was_sought = true;
    cached->event = "its entry was used";
    if (!name || open_entry(cached, name, request.fingerprint))
        return name != NULL;
    const char *earlier_problem =
        binary->sources_problem ? arena_format(&binary->names, "%s", binary->sources_problem) : NULL;
    dwarf_source_close(binary);
    binary->sources_problem = NULL;
    struct error err;
    int status = write_entry(binary, name, &request, &err);
    dwarf_source_close(binary);
    binary->sources_problem = earlier_problem;
    cached->has_failed = status != 0;
    cached->event = status ? arena_format(&binary->names, "%s", err.message) : "its entry was made";
    if (status == 0)
        open_entry(cached, name, request.fingerprint);
    return cached->event != NULL;
}

static bool is_within_reach(const struct source_query *query)
{
    for (size_t i = 0; i < query->count; i++) {
        if (query->addresses[i] >= MOST_INDEXED_CODE)
            return false;
    }
    return true;
}

bool symbol_cache_find_frames(struct binary *binary, const struct source_query *query)
{
    struct cached_index *cached = binary->cached;
    if (query->count && !cached->was_sought && !seek_entry(binary, query->jobs))
        return false;
    return cached->is_usable && is_within_reach(query) ? index_find_frames(binary, &cached->index.gsym, query)
                                                       : dwarf_source_find_frames(binary, query);
}

void symbol_cache_report(struct module_table *table, uint32_t index)
{
    const struct module *module = &table->modules.items[index];
    if (module->binary)
        symbol_cache_tell(module->binary, module->name, table->report);
}

void symbol_cache_tell(struct binary *binary, const char *subject, struct report *report)
{
    struct cached_index *cached = binary->cached;
    if (!cached || !cached->event)
        return;
    if (cached->has_failed)
        report_note(report, "%s was not kept in %s: %s", subject, cached->folder.path, cached->event);
    else
        report_trace(report, "%s: %s: %s%s", subject, cached->folder.path, cached->event,
                     cached->is_usable ? ""
                                       : ", and says that its DWARF is split or damaged, and has to be read");
    cached->event = NULL;
}

void symbol_cache_close(struct binary *binary)
{
    if (binary->cached)
        file_unmap(&binary->cached->index.mapped);
}
