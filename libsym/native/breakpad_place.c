/* A recording has offsets in the binary's file, and a symbol file has addresses. Only the binary says how far
 * apart they are: 0 from GNU ld, and a page or more from lld and mold. But the mapping must hold all the code
 * that the symbol file describes, and that usually leaves one answer. */
#include "libsym/native/breakpad.h"

#include <sys/param.h>

#define PAGE UINT64_C(4096)

struct extent {
    uint64_t start;
    uint64_t end;
};

/* The ELF header is at 0. What claims to be there is code that the linker discarded. */
static void widen(struct extent *extent, uint64_t address, uint64_t size)
{
    if (address == 0)
        return;
    extent->start = MIN(extent->start, address);
    extent->end = MAX(extent->end, address + size);
}

static void widen_to_all(struct extent *extent, const breakpad_functions *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        widen(extent, list->items[i].address, MAX(list->items[i].size, 1));
}

/* A mapping from the start of the file is the first segment, or else a second one that shares the file's
 * first page. That one is the largest page size further on, and holds only code. Unwind rules cover all of it
 * but its stubs, which are few, since their relocations fit in that first page. */
static bool may_be_second_segment(const struct breakpad_file *file, struct extent code, uint64_t address,
                                  uint64_t size)
{
    bool is_filled = code.start - address < 2 * PAGE && address + size - code.end < 2 * PAGE;
    return powerof2(address) && (is_filled || file->code_ranges.count == 0);
}

/* How many addresses the mapping may start at, up to 2. No segment's address is less than its offset. */
static unsigned count_places(const struct breakpad_file *file, struct extent code,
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
        if (address >= lowest && (address == 0 || may_be_second_segment(file, code, address, size))) {
            *place = address;
            count++;
        }
    }
    return count;
}

/* PUBLIC records are the last resort, since one may be of data. */
static bool find_place(const struct breakpad_file *file, const struct module_identity *identity,
                       uint64_t *place)
{
    struct extent code = {UINT64_MAX, 0};
    widen_to_all(&code, &file->functions);
    for (uint32_t i = 0; i < file->code_ranges.count; i++)
        widen(&code, file->code_ranges.items[i].address, file->code_ranges.items[i].size);
    if (count_places(file, code, identity, place) == 1)
        return true;
    widen_to_all(&code, &file->publics);
    return count_places(file, code, identity, place) == 1;
}

int breakpad_stand_in(struct binary *binary, const struct module_identity *identity, struct error *err)
{
    if (identity->build_id.size)
        binary->build_id = identity->build_id;
    if (identity->mapped_size == 0)
        return 0;
    const struct breakpad_file *file = breakpad_file_of(binary);
    uint64_t place = 0;
    if (!file)
        return error_memory(err);
    if (!find_place(file, identity, &place))
        return error_set(err, "does not show which code was mapped, so it needs its binary, which may be "
                              "stripped");
    binary->code_shift = place - identity->mapped_offset;
    binary->has_code_shift = true;
    return 0;
}
