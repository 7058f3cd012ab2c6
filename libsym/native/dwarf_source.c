/* DWARF as a symbol source, whichever format of file holds it. */
#include "formats/elf/debug_links.h"
#include "libsym/native/symbol_source.h"

extern const struct symbol_source native_dwarf_source;

/* Leaves `sources` NULL for a binary without DWARF. False when memory runs out. */
static bool open_once(struct binary *binary, struct dwarf_sources **sources)
{
    void **state = symbol_source_state(&native_dwarf_source, binary);
    *sources = *state;
    if (*sources || !binary->format->dwarf)
        return true;
    struct stored_dwarf stored = binary->format->dwarf(binary);
    if (!dwarf_is_stored(&stored))
        return true;
    struct stored_dwarf supplement = elf_stored_dwarf(&binary->supplement, "");
    *state = *sources =
        sources_open(&stored, binary->supplement.handle ? &supplement : NULL, binary_debug_path(binary));
    return *sources != NULL;
}

static bool find_frames(struct binary *binary, const struct source_query *query)
{
    struct dwarf_sources *sources;
    return open_once(binary, &sources) && (!sources || sources_find(sources, binary->base_address, query));
}

static bool reads_beside(struct binary *binary)
{
    struct dwarf_sources *sources;
    return !open_once(binary, &sources) || (sources && sources_are_split(sources));
}

static const char *problem(struct binary *binary)
{
    const struct dwarf_sources *sources = *symbol_source_state(&native_dwarf_source, binary);
    return sources ? sources_problem(sources) : NULL;
}

static void close_sources(struct binary *binary)
{
    struct dwarf_sources *sources = *symbol_source_state(&native_dwarf_source, binary);
    if (sources)
        sources_close(sources);
}

const struct symbol_source native_dwarf_source = {
    .find_frames = find_frames,
    .problem = problem,
    .reads_beside = reads_beside,
    .close = close_sources,
};
