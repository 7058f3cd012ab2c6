/* Says what code was at an address, in a process, at a time. This runs for every frame of every sample,
 * so answers are cached with the stretch of time for which they hold. */
#pragma once

#include "libsym/resolve/session.h"

/* In place of a process, for addresses in the kernel. */
#define IN_KERNEL (NO_INDEX - 1)

enum {
    REMEMBERED_DEPTHS = 128,
};

struct site {
    uint64_t address;
    uint64_t from;
    uint64_t duration; /* 0 in an empty entry */
    uint32_t process;
    uint32_t location;
};

struct locator {
    struct session *session;
    struct raw_stacks *raw;
    struct site *sites; /* open addressing */
    size_t site_count;
    unsigned bits;                                /* of the table's size */
    struct site site_at_depth[REMEMBERED_DEPTHS]; /* of the last call chains, which the next mostly repeats */
    uint64_t change_count;                        /* the session's, when the sites were found */
    bool has_met_go;                              /* some location is in a Go program */
};

/* False when memory runs out. */
bool locator_start(struct locator *locator, struct session *session, struct raw_stacks *raw);

void locator_free(struct locator *locator);

/* Call it after the session has changed, before the next look-up. False when memory runs out. */
bool locator_catch_up(struct locator *locator);

/* Turns an address in the mapping into one of its module, and returns the binary. Without one, the offset in
 * the file has to stand for the address, as it does in perf. */
struct binary *locator_module_address(struct session *session, const struct mapping *mapping,
                                      uint64_t *address);

/* locator_find's slow path. */
uint32_t locator_search(struct locator *locator, uint32_t process, uint64_t address, uint64_t time);

/* The entry for the address, or the empty one where it belongs. */
static inline struct site *locator_site(const struct locator *locator, uint32_t process, uint64_t address)
{
    size_t last = ((size_t)1 << locator->bits) - 1;
    for (size_t at = (address ^ (uint64_t)process << 40) * 0x9e3779b97f4a7c15ULL >> (64 - locator->bits);;
         at = (at + 1) & last) {
        struct site *site = &locator->sites[at];
        if ((site->address == address && site->process == process) || site->duration == 0)
            return site;
    }
}

static inline bool site_holds(const struct site *site, uint64_t time)
{
    return time - site->from < site->duration;
}

/* The location, or NO_INDEX when memory runs out. */
static inline uint32_t locator_find(struct locator *locator, uint32_t process, uint64_t address,
                                    uint64_t time)
{
    const struct site *site = locator_site(locator, process, address);
    return site_holds(site, time) ? site->location : locator_search(locator, process, address, time);
}
