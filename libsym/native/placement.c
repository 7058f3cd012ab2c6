/* A recording has offsets in the binary's file, and a symbol file has addresses. Only the binary says how far
 * apart they are: 0 from GNU ld, and a page or more from lld and mold. But the mapping must hold all the code
 * that the symbol file describes, and that usually leaves one answer. */
#include "libsym/native/placement.h"

#include <sys/param.h>

#define PAGE UINT64_C(4096)

/* A mapping from the start of the file is the first segment, or else a second one that shares the file's
 * first page. That one is the largest page size further on, and holds only code. Unwind rules cover all of it
 * but its stubs, which are few, since their relocations fit in that first page. */
static bool may_be_second_segment(bool is_from_unwind_rules, struct code_extent_in_image code,
                                  uint64_t address, uint64_t size)
{
    bool is_filled = code.start - address < 2 * PAGE && address + size - code.end < 2 * PAGE;
    return powerof2(address) && (is_filled || !is_from_unwind_rules);
}

/* How many addresses the mapping may start at, up to 2. No segment's address is less than its offset. */
static unsigned count_places(bool is_from_unwind_rules, struct code_extent_in_image code,
                             const struct module_identity *identity, uint64_t *place)
{
    uint64_t size = identity->mapped_size;
    if (code.start >= code.end || code.end > UINT64_MAX / 2 || size > UINT64_MAX / 2)
        return 0;
    uint64_t lowest = MAX(identity->mapped_offset, roundup(code.end - MIN(size, code.end), PAGE));
    if (identity->mapped_offset) {
        *place = lowest;
        return lowest > code.start ? 0 : 1 + (code.start - lowest >= PAGE);
    }
    unsigned count = 0;
    for (uint64_t address = 0; address <= code.start && count < 2; address = MAX(PAGE, 2 * address)) {
        if (address >= lowest &&
            (address == 0 || may_be_second_segment(is_from_unwind_rules, code, address, size))) {
            *place = address;
            count++;
        }
    }
    return count;
}

int placement_settle(struct binary *binary, const struct module_identity *identity,
                     const struct code_extent_in_image *extents, size_t count, bool is_from_unwind_rules,
                     struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t place = 0;
        if (count_places(is_from_unwind_rules, extents[i], identity, &place) != 1)
            continue;
        binary->code_shift = place - identity->mapped_offset;
        binary->has_code_shift = true;
        return 0;
    }
    return error_set(err, "does not show which code was mapped, so it needs its binary, which may be "
                          "stripped");
}
