/* Finds the stubs that send Objective-C messages. No table lists them, but each starts by loading its
 * selector. */
#include "formats/base/limits.h"
#include "formats/macho/macho.h"

enum {
    X86_64_STUB_SIZE = 13,
    X86_64_LOAD_SIZE = 7,
    ARM64_INSTRUCTION_SIZE = 4,
    ARM64_PAGE_BITS = 12,
    CHAINED_TARGET_BITS = 36,
};

#define X86_64_LOAD_RSI "\x48\x8b\x35"
#define ARM64_ADRP_MASK 0x9f00001fU
#define ARM64_ADRP_X1 0x90000001U
#define ARM64_LDR_MASK 0xffc003ffU
#define ARM64_LDR_X1_X1 0xf9400021U

struct selector_sections {
    const struct macho_image *image;
    const struct macho_section *stubs;
    const struct macho_section *references;
    const struct macho_section *names;
};

/* Sets the address of the pointer that the code loads as a call's second argument. False for other code. */
static bool read_load(const struct macho_image *image, struct bytes code, uint64_t address,
                      uint64_t *reference)
{
    struct cursor in = cursor_over(code, image->swapped);
    if (macho_is_x86_64(image)) {
        bool is_load = cursor_take(&in, X86_64_LOAD_RSI);
        *reference = address + X86_64_LOAD_SIZE + (uint64_t)(int32_t)cursor_u32(&in);
        return is_load && !cursor_overran(&in);
    }
    uint32_t page = cursor_u32(&in);
    uint32_t load = cursor_u32(&in);
    int64_t pages = (int64_t)((page >> 5 & 0x3ffff) << 2 | (page >> 29 & 3)) - (page >> 23 & 1 ? 1 << 20 : 0);
    *reference = (((address >> ARM64_PAGE_BITS) + (uint64_t)pages) << ARM64_PAGE_BITS) +
                 (load >> 10 & 0xfff) * sizeof(uint64_t);
    return (page & ARM64_ADRP_MASK) == ARM64_ADRP_X1 && (load & ARM64_LDR_MASK) == ARM64_LDR_X1_X1;
}

static struct cursor cursor_at(const struct macho_image *image, const struct macho_section *section,
                               uint64_t address)
{
    return cursor_over(
        bytes_slice(macho_section_bytes(image, section), address - section->address, LONGEST_SELECTOR),
        image->swapped);
}

/* A pointer in a chain of fix-ups has other fields above its target, which may count from the image's base.
 */
static struct bytes read_selector(const struct selector_sections *sections, uint64_t reference)
{
    const struct macho_image *image = sections->image;
    struct cursor pointer = cursor_at(image, sections->references, reference);
    uint64_t target = cursor_u64(&pointer) & ((UINT64_C(1) << CHAINED_TARGET_BITS) - 1);
    struct cursor name = cursor_at(image, sections->names,
                                   target < image->base_address ? image->base_address + target : target);
    return cursor_overran(&pointer) ? bytes_of("", 0) : cursor_string(&name);
}

/* On arm64 their size depends on the linker's options, so each reaches to the next. */
bool macho_visit_selector_stubs(const struct macho_image *image, macho_stub_visitor *visit, void *context)
{
    struct selector_sections sections = {image, macho_find_section(image, "__objc_stubs"),
                                         macho_find_section(image, "__objc_selrefs"),
                                         macho_find_section(image, "__objc_methname")};
    if (!sections.stubs || !sections.references || !sections.names || !image->is_64_bit ||
        !(macho_is_x86_64(image) || macho_is_arm64(image)))
        return true;
    struct bytes code = macho_section_bytes(image, sections.stubs);
    uint64_t step = macho_is_x86_64(image) ? X86_64_STUB_SIZE : ARM64_INSTRUCTION_SIZE;
    uint64_t end = code.size;
    for (uint64_t i = code.size / step; i-- > 0;) {
        struct macho_stub stub = {.address = sections.stubs->address + i * step, .sends_message = true};
        uint64_t reference;
        if (!read_load(image, bytes_from(code, i * step), stub.address, &reference))
            continue;
        stub.size = end - i * step;
        stub.target = read_selector(&sections, reference);
        end = i * step;
        if (stub.target.size && !visit(context, &stub))
            return false;
    }
    return true;
}
