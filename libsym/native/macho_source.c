/* Mach-O as a symbol source. It chooses an image of a file, and joins a dSYM or a debug map to it. Symbols
 * have no sizes, so each ends where the next function starts. */
#include <stdio.h>
#include <sys/param.h>

#include "formats/base/file.h"
#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/macho/macho.h"
#include "libsym/native/debug_map.h"
#include "libsym/native/finder.h"
#include "libsym/native/symbol_source.h"

/* The chosen image of one file. A zeroed one is closed. */
struct macho_part {
    struct mapped_file file;
    uint64_t image_offset;
    struct macho_image image;
};

typedef VECTOR(uint64_t) offset_list;

struct macho_binary {
    struct macho_part own; /* which may be a dSYM that stands in */
    struct macho_part dsym;
    offset_list starts;    /* of every function, in order; empty unless all are known */
    struct debug_map *map; /* NULL if there is none, or it has not been needed */
    bool has_read_map;
    struct mapped_file packed_objects;
};

struct id_text {
    char digits[2 * BUILD_ID_MAX_SIZE + 1];
};

static struct id_text id_text(const struct build_id *id)
{
    struct id_text text = {"no UUID"};
    for (size_t i = 0; i < id->size; i++)
        snprintf(text.digits + 2 * i, 3, "%02x", id->data[i]);
    return text;
}

static bool has_uuid(struct image_choice choice)
{
    return choice.uuid && choice.uuid->size;
}

/* A UUID settles it, since a capture may call an arm64e image arm64. */
static bool is_chosen(const struct macho_slice *slice, struct image_choice choice)
{
    if (has_uuid(choice))
        return build_id_matches(choice.uuid, &slice->uuid);
    return !choice.architecture || strcmp(choice.architecture, slice->architecture) == 0;
}

static void explain_choice(const struct macho_slices *slices, struct image_choice choice, uint32_t matches,
                           struct error *err)
{
    char list[sizeof err->message] = "";
    for (size_t i = 0, used = 0; i < slices->count && used < sizeof list; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s (%s)", i ? ", " : "",
                                 slices->items[i].architecture, id_text(&slices->items[i].uuid).digits);
    if (matches)
        error_set(err, "holds several images, so an architecture must be chosen: %s", list);
    else if (has_uuid(choice))
        error_set(err, "is of another build: it has no image with UUID %s, only %s",
                  id_text(choice.uuid).digits, list);
    else
        error_set(err, "has no image for %s, only %s", choice.architecture, list);
}

static const struct macho_slice *choose_slice(const struct macho_slices *slices, struct image_choice choice,
                                              struct error *err)
{
    const struct macho_slice *chosen = NULL;
    uint32_t matches = 0;
    for (uint32_t i = 0; i < slices->count; i++) {
        if (is_chosen(&slices->items[i], choice)) {
            chosen = &slices->items[i];
            matches++;
        }
    }
    if (matches == 1)
        return chosen;
    explain_choice(slices, choice, matches, err);
    return NULL;
}

static int open_part(struct macho_part *part, int descriptor, struct image_choice choice, struct error *err)
{
    struct macho_slices slices;
    if (file_map_descriptor(descriptor, &part->file, err) ||
        macho_list_slices(part->file.bytes, &slices, err))
        return -1;
    const struct macho_slice *slice = choose_slice(&slices, choice, err);
    if (!slice)
        return -1;
    part->image_offset = slice->file_offset;
    if (macho_image_open(&part->image, slice->contents, err))
        return -1;
    return part->image.has_text_segment
               ? 0
               : error_set(err, "is not a linked Mach-O file: it has no __TEXT segment");
}

static void close_part(struct macho_part *part)
{
    macho_image_close(&part->image);
    file_unmap(&part->file);
    *part = (struct macho_part){0};
}

static int open_file(struct binary *binary, int descriptor, struct image_choice choice, struct error *err)
{
    struct macho_binary *macho = arena_allocate(&binary->names, sizeof *macho);
    binary->macho = macho;
    if (macho ? open_part(&macho->own, descriptor, choice, err) : error_memory(err))
        return -1;
    binary->files[BINARY_OWN].contents = macho->own.file.bytes;
    binary->build_id = macho->own.image.uuid;
    binary->base_address = macho->own.image.base_address;
    binary->is_debug_file = macho->own.image.is_dsym || macho_has_dwarf(&macho->own.image);
    return 0;
}

static struct stored_dwarf dwarf(const struct binary *binary)
{
    const struct macho_binary *macho = binary->macho;
    return macho_stored_dwarf(macho->dsym.file.bytes.size ? &macho->dsym.image : &macho->own.image);
}

static int check_dsym(const struct binary *binary, const struct macho_image *image, struct error *err)
{
    if (!macho_has_dwarf(image))
        return error_set(err, "has no DWARF");
    if (image->base_address != binary->base_address)
        return error_set(err, "has its __TEXT segment at another address than the binary");
    return 0;
}

/* False when memory runs out. */
static bool read_map(struct macho_binary *macho)
{
    macho->has_read_map = macho->has_read_map || debug_map_open(&macho->map, &macho->own.image);
    return macho->has_read_map;
}

static int attach_objects(struct binary *binary, int descriptor, struct error *err)
{
    struct macho_binary *macho = binary->macho;
    if (!read_map(macho))
        return error_memory(err);
    if (!macho->map || macho->packed_objects.bytes.size)
        return error_set(err, "holds objects, which the binary has no use for");
    if (file_map_descriptor(descriptor, &macho->packed_objects, err))
        return -1;
    binary->files[BINARY_SUPPLEMENT].contents = macho->packed_objects.bytes;
    return debug_map_unpack(macho->map, macho->packed_objects.bytes) ? 0 : error_memory(err);
}

void macho_gather_objects(struct binary *binary, struct report *report)
{
    if (binary->macho && binary->macho->map)
        binary->files[BINARY_SUPPLEMENT].contents = debug_map_pack(binary->macho->map, report);
}

/* Takes a dSYM's inner file, NAME.dSYM/Contents/Resources/DWARF/NAME, or a bundle's objects as the
 * supplement. */
static int attach(struct binary *binary, enum binary_role role, int descriptor, struct error *err)
{
    if (role == BINARY_SUPPLEMENT)
        return attach_objects(binary, descriptor, err);
    if (binary->build_id.size == 0)
        return error_set(err, "cannot be matched to a binary that has no Mach-O UUID");
    struct macho_part dsym = {0};
    if (open_part(&dsym, descriptor, (struct image_choice){.uuid = &binary->build_id}, err) ||
        check_dsym(binary, &dsym.image, err)) {
        close_part(&dsym);
        return -1;
    }
    close_part(&binary->macho->dsym);
    binary->macho->dsym = dsym;
    binary->files[role].contents = dsym.file.bytes;
    return 0;
}

static size_t list_images(struct bytes contents, struct build_id *ids, size_t most)
{
    struct macho_slices slices;
    struct error ignored;
    if (macho_list_slices(contents, &slices, &ignored))
        return 0;
    size_t count = 0;
    for (uint32_t i = 0; i < slices.count && count < most; i++) {
        if (slices.items[i].uuid.size)
            ids[count++] = slices.items[i].uuid;
    }
    return count;
}

/* A dSYM does not say where the code was in the binary's file. */
static struct bytes code_at(const struct binary *binary, uint64_t address, enum architecture *architecture)
{
    const struct macho_image *image = &binary->macho->own.image;
    *architecture =
        image->cpu_type == (MACHO_CPU_X86 | MACHO_CPU_64_BIT) ? ARCHITECTURE_X86_64 : ARCHITECTURE_OTHER;
    *architecture =
        image->cpu_type == (MACHO_CPU_ARM | MACHO_CPU_64_BIT) ? ARCHITECTURE_AARCH64 : *architecture;
    for (uint32_t i = 0; i < image->sections.count && !image->is_dsym; i++) {
        const struct macho_section *section = &image->sections.items[i];
        uint64_t offset = binary->base_address + address - section->address;
        if (section->is_code && offset < section->size)
            return bytes_from(bytes_slice(image->contents, section->file_offset, section->size), offset);
    }
    return bytes_of("", 0);
}

static bool code_address(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
    const struct macho_part *own = &binary->macho->own;
    for (uint32_t i = 0; i < own->image.sections.count && !own->image.is_dsym; i++) {
        const struct macho_section *section = &own->image.sections.items[i];
        uint64_t offset = file_offset - own->image_offset - section->file_offset;
        if (section->is_code && offset < section->size) {
            *address = section->address + offset - binary->base_address;
            return true;
        }
    }
    return false;
}

struct collector {
    symbol_table *symbols; /* each `size` reaches the end of the symbol's section */
    offset_list *starts;   /* of functions */
    bool knows_every_start;
};

/* An exported name first, then one from the source over an assembler's label, then the longer. */
static uint32_t rank_of(const struct macho_symbol *symbol)
{
    return (uint32_t)symbol->is_external << 17 | (uint32_t)bytes_start_with(symbol->name, "_") << 16 |
           (uint32_t)MIN(symbol->name.size, 0xffff);
}

static bool collect_symbols(struct collector *collector, const struct macho_image *image)
{
    struct cursor in = cursor_over(image->symbols, image->swapped);
    struct macho_symbol found;
    while (macho_next_symbol(image, &in, &found)) {
        struct symbol symbol = {
            .address = found.address - image->base_address,
            .size = found.section->address + found.section->size - found.address,
            .name = macho_source_name(found.name),
            .rank = rank_of(&found),
        };
        /* Apple's system libraries give this one name to all of their local functions. */
        bool has_name = symbol.name.size && !bytes_equal(symbol.name, bytes_of_string("<redacted>"));
        collector->knows_every_start |= image->is_dsym || !found.is_external;
        if (!vector_push(collector->starts, symbol.address) ||
            (has_name && !vector_push(collector->symbols, symbol)))
            return false;
    }
    return true;
}

static bool collect_function_starts(struct collector *collector, const struct macho_image *image)
{
    struct cursor in = cursor_over(image->function_starts, false);
    uint64_t thumb_bit = image->cpu_type == MACHO_CPU_ARM;
    uint64_t offset = 0;
    while (macho_next_function_start(&in, &offset)) {
        if (!vector_push(collector->starts, offset & ~thumb_bit))
            return false;
    }
    collector->knows_every_start |= offset && !cursor_overran(&in);
    return true;
}

/* With only exports to go by, a stripped function may start anywhere after a symbol's own address. */
static void cut_to_functions(const struct collector *collector)
{
    for (uint32_t i = 0; i < collector->symbols->count; i++) {
        struct symbol *symbol = &collector->symbols->items[i];
        uint32_t next = vector_count_up_to(collector->starts, symbol->address);
        if (!collector->knows_every_start)
            symbol->size = 1;
        else if (next < collector->starts->count)
            symbol->size = MIN(symbol->size, collector->starts->items[next] - symbol->address);
    }
}

/* One that sends a message is called what the linker calls it, where that symbol is not stripped. */
static bool add_stub(void *context, const struct macho_stub *stub)
{
    struct binary *binary = context;
    struct bytes target = stub->sends_message ? stub->target : macho_source_name(stub->target);
    const char *name = arena_format(&binary->names, stub->sends_message ? "objc_msgSend$%.*s" : "%.*s@plt",
                                    (int)MIN(target.size, LONGEST_NAME), (const char *)target.data);
    return name &&
           vector_push(&binary->symbols, (struct symbol){.address = stub->address - binary->base_address,
                                                         .size = stub->size,
                                                         .name = bytes_of_string(name),
                                                         .rank = UINT32_MAX});
}

static bool add_symbols(struct binary *binary)
{
    struct macho_binary *macho = binary->macho;
    if (!macho)
        return true;
    struct collector collector = {.symbols = &binary->symbols, .starts = &macho->starts};
    bool ok = collect_symbols(&collector, &macho->dsym.image) &&
              collect_symbols(&collector, &macho->own.image) &&
              collect_function_starts(&collector, &macho->own.image) && vector_sort_by_key(collector.starts);
    if (ok)
        cut_to_functions(&collector);
    if (!ok || !collector.knows_every_start)
        vector_free(&macho->starts);
    return ok && (macho->own.image.is_dsym || macho_visit_stubs(&macho->own.image, add_stub, binary)) &&
           symbol_table_finish(&binary->symbols);
}

static bool needs_map(const struct binary *binary)
{
    return binary->macho && !binary_has_debug_file(binary);
}

static void find_files(struct finder *finder, struct binary *binary)
{
    finder_seek_dsym(finder, binary);
    if (!needs_map(binary) || finder->options->skips_dwarf)
        return;
    finder->report->out_of_memory |= !read_map(binary->macho);
    if (binary->macho->map)
        debug_map_seek(binary->macho->map, finder, binary);
}

static bool find_frames(struct binary *binary, const struct source_query *query)
{
    struct macho_binary *macho = binary->macho;
    if (!needs_map(binary) || query->count == 0)
        return true;
    return read_map(macho) && (!macho->map || debug_map_find_frames(macho->map, binary, query));
}

static bool has_frames(struct binary *binary)
{
    return needs_map(binary) && read_map(binary->macho) && binary->macho->map;
}

static bool list_code(const struct binary *binary, region_list *regions)
{
    const struct macho_part *own = &binary->macho->own;
    bool ok = true;
    for (uint32_t i = 0; ok && i < own->image.sections.count && !own->image.is_dsym; i++) {
        const struct macho_section *section = &own->image.sections.items[i];
        ok = !section->is_code ||
             vector_push(regions, (struct gsym_region){own->image_offset + section->file_offset,
                                                       section->address, section->size});
    }
    return ok;
}

/* A function ends where the next starts, or with its section. */
static bool function_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *size)
{
    const struct macho_binary *macho = binary->macho;
    uint32_t next = vector_count_up_to(&macho->starts, address);
    if (next == 0)
        return false;
    *start = macho->starts.items[next - 1];
    const struct macho_image *image = &macho->own.image;
    for (uint32_t i = 0; i < image->sections.count; i++) {
        const struct macho_section *section = &image->sections.items[i];
        uint64_t offset = image->base_address + *start - section->address;
        if (!section->is_code || offset >= section->size)
            continue;
        *size = section->size - offset;
        if (next < macho->starts.count)
            *size = MIN(*size, macho->starts.items[next] - *start);
        return address - *start < *size;
    }
    return false;
}

static void close_files(struct binary *binary)
{
    if (!binary->macho)
        return;
    vector_free(&binary->macho->starts);
    debug_map_close(binary->macho->map);
    file_unmap(&binary->macho->packed_objects);
    close_part(&binary->macho->dsym);
    close_part(&binary->macho->own);
}

const struct symbol_source native_macho_source = {
    .recognises = macho_is_macho,
    .list_images = list_images,
    .open = open_file,
    .attach = attach,
    .code_address = code_address,
    .code_at = code_at,
    .function_bounds = function_bounds,
    .dwarf = dwarf,
    .find_files = find_files,
    .find_frames = find_frames,
    .has_frames = has_frames,
    .list_code = list_code,
    .add_symbols = add_symbols,
    .close = close_files,
};
