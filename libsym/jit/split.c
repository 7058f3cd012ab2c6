/* Finds the process of each pid that wrote to a dump. */
#include "libsym/jit/match.h"

static bool add_view(struct jit_set *set, uint32_t whole, int32_t pid, uint32_t process)
{
    if (!vector_push(&set->files, (struct jit_file){.is_view = true, .whole = whole, .process = process}))
        return false;
    set->processes.items[process].files[JIT_DUMP] = set->files.count - 1;
    return jit_file_take_part(vector_last(&set->files), &set->files.items[whole], pid);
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

bool jit_split_dump(struct jit_set *set, uint32_t whole)
{
    uint32_t owner = set->files.items[whole].process;
    bool is_split = false;
    for (uint32_t i = 0; i < set->files.items[whole].guests.count; i++) {
        struct jit_writer writer = set->files.items[whole].guests.items[i];
        uint32_t guest = find_guest(set, owner, writer.pid);
        if (guest == NO_INDEX || writes_shared_memory(set, guest, writer.first_address))
            continue;
        is_split = true;
        if (!add_view(set, whole, writer.pid, guest))
            return false;
    }
    /* Without a pid in the header, nothing says which records are the owner's. */
    int32_t pid = set->files.items[whole].pid;
    bool ok = !is_split || pid == 0 || add_view(set, whole, pid, owner);
    vector_free(&set->files.items[whole].events);
    return ok;
}
