/* Lists /proc, and asks each process for its parent once. */
#include <unistd.h>

#include "formats/base/limits.h"
#include "libsym/process/linux/proc.h"

struct search {
    struct family *family;
    struct index_map now;
    pid_list *born;
    bool out_of_memory;
};

static bool is_member(struct search *search, int32_t pid, unsigned depth)
{
    uint32_t known = index_map_get(&search->now, (uint64_t)pid, 0);
    if (known != NO_INDEX)
        return known;
    known = pid == search->family->root ? true : index_map_get(&search->family->is_member, (uint64_t)pid, 0);
    if (known == NO_INDEX) {
        struct proc_stat stat;
        known = depth < MOST_GENERATIONS && pid != getpid() && proc_stat_of(pid, &stat) &&
                is_member(search, stat.parent, depth + 1);
        search->out_of_memory |= known && !vector_push(search->born, pid);
    }
    search->out_of_memory |= !index_map_put(&search->now, (uint64_t)pid, 0, known);
    return known;
}

bool family_look(struct family *family, pid_list *born)
{
    struct search search = {.family = family, .born = born};
    pid_list all = {0};
    if (proc_list_ids("/proc", &all)) {
        for (uint32_t i = 0; i < all.count; i++)
            is_member(&search, all.items[i], 0);
        index_map_free(&family->is_member);
        family->is_member = search.now;
    }
    vector_free(&all);
    return !search.out_of_memory;
}

bool family_list(int32_t root, pid_list *members)
{
    struct family family = {.root = root};
    bool ok = family_look(&family, members);
    index_map_free(&family.is_member);
    return ok;
}

bool family_processor_time(int32_t root, struct processor_time *time)
{
    if (!proc_processor_time(root, time))
        return false;
    pid_list members = {0};
    family_list(root, &members);
    for (uint32_t i = 0; i < members.count; i++) {
        struct processor_time member;
        if (proc_processor_time(members.items[i], &member))
            time->of_children += member.own + member.of_children;
    }
    vector_free(&members);
    return true;
}
