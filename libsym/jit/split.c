/* Divides a dump among the processes that wrote to it, so that siblings do not share names. */
#include "libsym/jit/jit_set.h"

/* Returns the view's index, or NO_INDEX. */
static uint32_t add_view(struct jit_set *set, uint32_t whole, int32_t pid, uint32_t process,
                         struct error *err)
{
    const struct jit_file *dump = &set->files.items[whole];
    struct jit_file view = {
        .path = dump->path, .file = dump->file, .only_pid = pid, .is_view = true, .whole = whole};
    if (!vector_push(&set->files, view)) {
        error_memory(err);
        return NO_INDEX;
    }
    if (jit_file_read(vector_last(&set->files), set->options->layout, err))
        return NO_INDEX;
    vector_last(&set->files)->process = process;
    return set->files.count - 1;
}

/* The child of the dump's owner that has this pid and no dump of its own, or NO_INDEX. */
static uint32_t find_guest(const struct jit_set *set, uint32_t owner, int32_t pid)
{
    const struct process_table *table = set->table;
    uint32_t guest = index_map_get(&table->process_by_pid, (uint32_t)pid, 0);
    while (guest != NO_INDEX && table->processes.items[guest].replaced != NO_INDEX)
        guest = table->processes.items[guest].replaced;
    bool is_guest = guest != NO_INDEX && guest != owner && processes_descends_from(table, guest, owner);
    return is_guest && !jit_set_file_of(set, guest, JIT_DUMP) ? guest : NO_INDEX;
}

/* Code in shared memory, as PHP has it, is every process's whoever compiled it. */
static bool writes_shared_memory(const struct jit_set *set, uint32_t process, uint64_t address)
{
    struct moment end = moment_at(NO_TIME);
    const struct mapping *mapping = processes_find_mapping(set->table, process, address, &end);
    return mapping && mapping->is_shared;
}

static int split_dump(struct jit_set *set, uint32_t whole, struct error *err)
{
    uint32_t owner = set->files.items[whole].process;
    bool is_split = false;
    for (uint32_t i = 0; i < set->files.items[whole].guests.count; i++) {
        struct jit_writer writer = set->files.items[whole].guests.items[i];
        uint32_t guest = find_guest(set, owner, writer.pid);
        if (guest == NO_INDEX || writes_shared_memory(set, guest, writer.first_address))
            continue;
        is_split = true;
        set->processes.items[guest].files[JIT_DUMP] = add_view(set, whole, writer.pid, guest, err);
        if (set->processes.items[guest].files[JIT_DUMP] == NO_INDEX)
            return -1;
    }
    if (!is_split)
        return 0;
    set->processes.items[owner].files[JIT_DUMP] =
        add_view(set, whole, set->files.items[whole].pid, owner, err);
    return set->processes.items[owner].files[JIT_DUMP] == NO_INDEX ? -1 : 0;
}

int jit_set_split_shared_dumps(struct jit_set *set, struct error *err)
{
    uint32_t count = set->files.count;
    for (uint32_t i = 0; i < count; i++) {
        if (set->files.items[i].process != NO_INDEX && split_dump(set, i, err))
            return -1;
    }
    return 0;
}
