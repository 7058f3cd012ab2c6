/* Follows DT_NEEDED through a process's mappings. The loader maps each library after the file that needs it.
 */
#include "libsym/resolve/startup.h"

#include "formats/base/text.h"
#include "formats/elf/dynamic.h"

struct startup_process {
    uint32_t founder; /* the ancestor by forks alone that started the program */
    const struct mapping *first_file;
    bool has_followed_needs;
};

enum name_state {
    NAME_NEEDED,
    NAME_MAPPED,
};

static const struct mapping *find_first_file(const struct session *session, const struct address_space *space)
{
    for (uint32_t i = 0; i < space->mappings.count; i++) {
        if (session_maps_file(session, &space->mappings.items[i]))
            return &space->mappings.items[i];
    }
    return NULL;
}

bool startup_open(struct startup *startup, struct session *session)
{
    *startup = (struct startup){.session = session};
    for (uint32_t i = 0; i < session->processes.processes.count; i++) {
        const struct process *process = &session->processes.processes.items[i];
        struct startup_process row =
            process->forked_from < startup->processes.count
                ? startup->processes.items[process->forked_from]
                : (struct startup_process){.founder = i,
                                           .first_file = find_first_file(session, &process->space)};
        if (!vector_push(&startup->processes, row))
            return false;
    }
    return true;
}

const struct mapping *startup_first_file(const struct startup *startup, uint32_t process)
{
    return startup->processes.items[process].first_file;
}

/* An exec maps the program first. A process that was already running is listed in order of address. */
static bool starts_with_program(struct startup *startup, const struct startup_process *row)
{
    if (!row->first_file)
        return false;
    if (startup->session->processes.processes.items[row->founder].replaced != NO_INDEX)
        return true;
    const struct binary *binary = modules_binary(&startup->session->modules, row->first_file->module);
    return binary && elf_is_program(&binary->elf);
}

static uint64_t key_of_name(const char *name)
{
    return index_hash_bytes(bytes_of_string(text_base_name(name)));
}

/* Returns how many of its needs are new. */
static uint32_t add_needs(struct startup *startup, uint32_t founder, const struct mapping *mapping)
{
    const struct binary *binary = modules_binary(&startup->session->modules, mapping->module);
    struct elf_dynamic dynamic = binary ? elf_open_dynamic(&binary->elf) : (struct elf_dynamic){0};
    uint32_t count = 0;
    for (const char *name; binary && (name = elf_next_dynamic_name(&dynamic, DT_NEEDED));) {
        if (index_map_get(&startup->names, key_of_name(name), founder) != NO_INDEX)
            continue;
        startup->out_of_memory |= !index_map_put(&startup->names, key_of_name(name), founder, NAME_NEEDED);
        count++;
    }
    return count;
}

static const char *library_name(struct startup *startup, const struct mapping *mapping)
{
    struct module_table *modules = &startup->session->modules;
    const struct binary *binary = modules_binary(modules, mapping->module);
    struct elf_dynamic dynamic = binary ? elf_open_dynamic(&binary->elf) : (struct elf_dynamic){0};
    const char *name = binary ? elf_next_dynamic_name(&dynamic, DT_SONAME) : NULL;
    return name ? name : modules->modules.items[mapping->module].name;
}

static void follow_needs(struct startup *startup, uint32_t founder)
{
    const struct address_space *space = &startup->session->processes.processes.items[founder].space;
    uint32_t awaited = add_needs(startup, founder, startup_first_file(startup, founder));
    for (uint32_t i = 0; awaited && i < space->mappings.count; i++) {
        const struct mapping *mapping = &space->mappings.items[i];
        if (!session_maps_file(startup->session, mapping))
            continue;
        uint64_t key = key_of_name(library_name(startup, mapping));
        bool is_needed = index_map_get(&startup->names, key, founder) == NAME_NEEDED;
        startup->out_of_memory |= !index_map_put(&startup->names, key, founder, NAME_MAPPED) ||
                                  (is_needed && !index_map_put(&startup->loaded, (uintptr_t)mapping, 0, 0));
        if (is_needed)
            awaited += add_needs(startup, founder, mapping) - 1;
    }
}

bool startup_has_loaded(struct startup *startup, uint32_t process, const struct mapping *mapping)
{
    struct startup_process *row = &startup->processes.items[startup->processes.items[process].founder];
    if (!starts_with_program(startup, row))
        return false;
    if (mapping == row->first_file)
        return true;
    if (!row->has_followed_needs)
        follow_needs(startup, row->founder);
    row->has_followed_needs = true;
    return index_map_get(&startup->loaded, (uintptr_t)mapping, 0) != NO_INDEX;
}

void startup_free(struct startup *startup)
{
    vector_free(&startup->processes);
    index_map_free(&startup->loaded);
    index_map_free(&startup->names);
}
