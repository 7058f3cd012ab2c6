/* Finds stubs and their targets. The indirect symbol table has a row for each stub and each of their
 * pointers. */
#include "formats/macho/macho.h"

#include "formats/base/limits.h"

enum {
    SECTION_OF_LAZY_POINTERS = 7,
    SECTION_OF_STUBS = 8,

    /* A helper loads a number and jumps to the binder: `push; jmp`, or `ldr w16; b` and the number. */
    X86_64_HELPER_SIZE = 10,
    X86_64_PUSH = 0x68,
    ARM64_HELPER_SIZE = 12,
    ARM64_LOAD_W16 = 0x18000050,
};

struct stub_walk {
    const struct macho_image *image;
    const struct macho_section *helpers; /* or NULL */
    uint64_t rows_left;                  /* sections do not share rows */
    uint64_t name_bytes_left;
    macho_stub_visitor *visit;
    void *context;
};

/* A row that marks a local or an absolute target lies past every symbol table, and so gives no name. */
static struct bytes next_target(struct stub_walk *walk, struct cursor *rows)
{
    const struct macho_image *image = walk->image;
    struct cursor in = cursor_over(image->symbols, image->swapped);
    cursor_array(&in, cursor_u32(rows), macho_symbol_size(image));
    struct macho_entry entry;
    struct bytes name =
        macho_next_entry(image, &in, &entry) ? macho_entry_name(image, &entry) : bytes_of("", 0);
    walk->rows_left = name.size > walk->name_bytes_left ? 0 : walk->rows_left - 1;
    walk->name_bytes_left -= name.size;
    return name;
}

/* The size of the helper at that address, or 0 if there is none. */
static uint64_t helper_size(const struct stub_walk *walk, uint64_t address)
{
    const struct macho_image *image = walk->image;
    struct bytes code =
        bytes_from(macho_section_bytes(image, walk->helpers), address - walk->helpers->address);
    struct cursor in = cursor_over(code, image->swapped);
    if (macho_is_x86_64(image) && code.size >= X86_64_HELPER_SIZE && cursor_u8(&in) == X86_64_PUSH)
        return X86_64_HELPER_SIZE;
    if (macho_is_arm64(image) && code.size >= ARM64_HELPER_SIZE && cursor_u32(&in) == ARM64_LOAD_W16)
        return ARM64_HELPER_SIZE;
    return 0;
}

/* In the file, a lazy pointer holds the address of the helper that binds it. */
static bool visit_section(struct stub_walk *walk, const struct macho_section *section, uint64_t item_size)
{
    const struct macho_image *image = walk->image;
    struct cursor rows = cursor_over(image->indirect_symbols, image->swapped);
    cursor_array(&rows, section->first_indirect_symbol, sizeof(uint32_t));
    struct cursor pointers = cursor_over(macho_section_bytes(image, section), image->swapped);
    for (uint64_t i = 0;
         i < section->size / item_size && walk->rows_left && cursor_left(&rows) >= sizeof(uint32_t); i++) {
        struct macho_stub stub = {section->address + i * item_size, item_size,
                                  .target = next_target(walk, &rows)};
        if (section->type == SECTION_OF_LAZY_POINTERS) {
            stub.address = macho_word(&pointers, image->is_64_bit);
            stub.size = helper_size(walk, stub.address);
        }
        if (stub.size && stub.target.size && !walk->visit(walk->context, &stub))
            return false;
    }
    return true;
}

bool macho_visit_stubs(const struct macho_image *image, macho_stub_visitor *visit, void *context)
{
    struct stub_walk walk = {.image = image,
                             .helpers = macho_find_section(image, "__stub_helper"),
                             .rows_left = image->indirect_symbols.size / sizeof(uint32_t),
                             .name_bytes_left = (uint64_t)MOST_MACHO_NAME_PASSES * image->strings.size,
                             .visit = visit,
                             .context = context};
    bool ok = macho_visit_selector_stubs(image, visit, context);
    for (uint32_t i = 0; ok && i < image->sections.count; i++) {
        const struct macho_section *section = &image->sections.items[i];
        if (section->type == SECTION_OF_STUBS && section->stub_size)
            ok = visit_section(&walk, section, section->stub_size);
        else if (section->type == SECTION_OF_LAZY_POINTERS && walk.helpers)
            ok = visit_section(&walk, section, image->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t));
    }
    return ok;
}
