/* Says what code was at an address, in a process, at a time. This runs for every frame of every sample,
 * so answers are cached with the stretch of time for which they hold. */
#pragma once

#include "libsym/import/raw_stacks.h"
#include "libsym/import/recording.h"

/* In place of a process, for addresses in the kernel. */
#define IN_KERNEL (NO_INDEX - 1)

enum {
    SITE_CACHE_BITS = 15,
};

struct site {
    uint64_t address;
    uint64_t from;
    uint64_t duration; /* 0 in an empty entry */
    uint32_t process;
    uint32_t location;
};

struct locator {
    struct recording *recording;
    struct raw_stacks *raw;
    struct site *sites;
};

/* False when memory runs out. */
bool locator_start(struct locator *locator, struct recording *recording, struct raw_stacks *raw);

void locator_free(struct locator *locator);

/* Fills `site`. Its location is NO_INDEX when memory runs out. */
void locator_search(struct locator *locator, uint32_t process, uint64_t address, uint64_t time,
                    struct site *site);

/* The location, or NO_INDEX when memory runs out. */
static inline uint32_t locator_find(struct locator *locator, uint32_t process, uint64_t address,
                                    uint64_t time)
{
    uint64_t hash = (address ^ (uint64_t)process << 40) * 0x9e3779b97f4a7c15ULL;
    struct site *site = &locator->sites[hash >> (64 - SITE_CACHE_BITS)];
    if (site->address != address || site->process != process || time - site->from >= site->duration)
        locator_search(locator, process, address, time, site);
    return site->location;
}
