/* Lists the addresses that a conversion will ask about, and has the indexer answer them. */
#include "libsym/tools/used_symbols.h"

#include <unistd.h>

#include "formats/base/sort.h"
#include "formats/base/spool.h"
#include "libsym/native/clones.h"
#include "libsym/native/indexer.h"

typedef VECTOR(struct used_address) used_list;

static bool list_addresses(const struct session *session, const struct raw_stacks *raw, struct binary *binary,
                           used_list *used)
{
    const symbol_table *symbols = binary_symbols(binary);
    const struct symbol *go_mark = symbols ? clones_go_mark(symbols) : NULL;
    bool ok =
        symbols && (!go_mark || vector_push(used, (struct used_address){go_mark->address, go_mark->address}));
    for (uint32_t i = 0; ok && i < raw->locations.count; i++) {
        const struct location *location = &raw->locations.items[i];
        if (location->kind == LOCATION_MODULE &&
            session->modules.modules.items[location->owner].binary == binary)
            ok =
                vector_push(used, (struct used_address){location->address, location_named_address(location)});
    }
    if (!ok || !vector_sort_by_key(used))
        return false;
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < used->count; i++) {
        if (distinct == 0 || used->items[distinct - 1].address != used->items[i].address)
            used->items[distinct++] = used->items[i];
    }
    used->count = distinct;
    return true;
}

int used_symbols_index(const struct session *session, const struct raw_stacks *raw, struct binary *binary,
                       struct mapped_file *result, struct error *err)
{
    int descriptor = spool_open(err);
    if (descriptor < 0)
        return -1;
    used_list used = {0};
    struct sink out = {0};
    const struct options *options = session->options;
    binary->wants_scopes = true;
    bool failed = (list_addresses(session, raw, binary, &used) ? 0 : error_memory(err)) ||
                  sink_open(&out, descriptor, false, 1, err) ||
                  indexer_write_some(binary, used.items, used.count, options->jobs, &out, err) ||
                  sink_finish(&out, err) || file_map_descriptor(descriptor, result, err);
    sink_free(&out);
    vector_free(&used);
    close(descriptor);
    return failed ? error_in_file(err, "an index in TMPDIR") : 0;
}
