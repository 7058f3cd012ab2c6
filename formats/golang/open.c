/* Finds the table, and the runtime's `moduledata`, which says where the code and the inline trees are. A
 * stripped file has no symbol for that structure, but it starts with the table's address. */
#include "formats/golang/golang.h"

/* Words of `moduledata`, from 1.16. */
enum {
    MODULE_NAMES = 1,
    OLD_MODULE_INDEX = 3, /* before that */
    MODULE_FIRST_FUNCTION = 20,
    MODULE_FUNCTIONS_END = 21,
    MODULE_TEXT = 22,
    /* The trees are at word 38 in 1.18 and at 40 from 1.20. The table's version need not change when they
     * move again, so each word from here on is tried. */
    MODULE_FIRST_TREES = 38,
    MODULE_WORDS = 48,
};

enum {
    TABLE_ALIGNMENT = 4,
};

struct module_search {
    const struct go_image *image;
    struct go_table *table;
    uint64_t table_address;
    unsigned tries;
    uint64_t words[MODULE_WORDS];
};

/* The next one that names no symbol, and so sets its place to an address in this file. */
static bool next_relocation(struct cursor *in, uint64_t *place, uint64_t *target)
{
    while (cursor_left(in)) {
        *place = cursor_u64(in);
        uint64_t kind = cursor_u64(in);
        *target = cursor_u64(in);
        if (kind && ELF64_R_SYM(kind) == 0 && !cursor_overran(in))
            return true;
    }
    return false;
}

static void read_module(struct module_search *search, uint64_t address)
{
    const struct go_table *table = search->table;
    struct cursor in = cursor_over(go_image_from(search->image, address).contents, table->swapped);
    for (unsigned i = 0; i < MODULE_WORDS; i++)
        search->words[i] = go_read_word(table, &in);
    uint64_t place;
    uint64_t target;
    for (in = cursor_over(search->image->relocations, table->swapped);
         next_relocation(&in, &place, &target);) {
        if ((place - address) / table->word_size < MODULE_WORDS)
            search->words[(place - address) / table->word_size] = target;
    }
}

static bool is_module(struct module_search *search, uint64_t address)
{
    if (search->tries++ >= MOST_GO_CANDIDATES)
        return false;
    read_module(search, address);
    bool is_old = search->table->version == GO_1_2;
    const uint8_t *part = is_old ? search->table->index.data : search->table->names.data;
    uint64_t offset = (uint64_t)(part - go_image_from(search->image, search->table_address).contents.data);
    return search->words[is_old ? OLD_MODULE_INDEX : MODULE_NAMES] == search->table_address + offset;
}

static bool find_module(struct module_search *search)
{
    const struct go_image *image = search->image;
    const struct go_table *table = search->table;
    uint64_t place;
    uint64_t target;
    for (struct cursor in = cursor_over(image->relocations, table->swapped);
         next_relocation(&in, &place, &target);) {
        if (target == search->table_address && is_module(search, place))
            return true;
    }
    for (uint32_t i = image->region_count; i-- > 0;) {
        const struct go_region *region = &image->regions[i];
        struct cursor in = cursor_over(region->contents, table->swapped);
        for (cursor_skip(&in, -region->address % table->word_size);
             region->is_writable && cursor_left(&in);) {
            place = region->address + cursor_offset(&in);
            if (go_read_word(table, &in) == search->table_address && is_module(search, place))
                return true;
        }
    }
    return false;
}

static void find_inline_trees(const struct module_search *search)
{
    struct go_table *table = search->table;
    for (unsigned word = MODULE_FIRST_TREES; word < MODULE_WORDS; word++) {
        table->inline_trees = go_image_from(search->image, search->words[word]).contents;
        if (table->inline_trees.size && go_frames_are_readable(table))
            return;
    }
    table->inline_trees = (struct bytes){0};
    table->is_damaged = true;
}

/* In 1.16 a function points straight at its tree, which is among the read-only data. */
static void find_pointed_trees(struct go_table *table, const struct go_image *image)
{
    for (uint32_t i = 0; i < image->region_count; i++) {
        table->inline_trees = image->regions[i].contents;
        table->inline_trees_address = image->regions[i].address;
        if (go_frames_are_readable(table))
            return;
    }
    table->inline_trees = (struct bytes){0};
    table->is_damaged = true;
}

/* Every list of values ends with its function, so this also bounds the work of decoding them. */
static bool lies_in_code(const struct go_table *table, const struct go_image *image)
{
    uint64_t start = go_function_address(table, 0);
    struct go_region code = go_image_from(image, start);
    return code.is_code && go_function_address(table, table->function_count) - start <= code.contents.size;
}

static int open_at(struct go_table *table, const struct go_image *image, uint64_t address, struct error *err)
{
    struct bytes contents = go_image_from(image, address).contents;
    if (!go_table_start(table, contents))
        return error_set(err, "is damaged, or from a release of Go that is not known");
    struct module_search search = {image, table, .table_address = address};
    if (table->version >= GO_1_18) {
        if (!find_module(&search))
            return error_set(err, "cannot be placed, since the module data that refers to it was not found");
        table->text_address = search.words[MODULE_TEXT];
        if (go_function_address(table, 0) != search.words[MODULE_FIRST_FUNCTION] ||
            go_function_address(table, table->function_count) != search.words[MODULE_FUNCTIONS_END])
            return error_set(err, "is damaged, or its code is in several sections with gaps between them");
    }
    if (!lies_in_code(table, image))
        return error_set(err, "lists functions that are outside the file's code");
    if (table->version >= GO_1_18)
        find_inline_trees(&search);
    else if (table->version == GO_1_16)
        find_pointed_trees(table, image);
    return table->out_of_memory ? error_memory(err) : 0;
}

/* A program may carry another Go program as data. Only its own table has module data that refers to it. */
static bool belongs_to_image(struct go_table *table, const struct go_image *image, uint64_t address)
{
    struct module_search search = {image, table, .table_address = address};
    return find_module(&search);
}

static uint64_t search_for_table(const struct go_image *image)
{
    unsigned tries = 0;
    for (uint32_t i = image->region_count; i-- > 0;) {
        const struct go_region *region = &image->regions[i];
        for (uint64_t at = -region->address % TABLE_ALIGNMENT;
             at < region->contents.size && tries < MOST_GO_CANDIDATES; at += TABLE_ALIGNMENT) {
            struct cursor in = cursor_over(bytes_from(region->contents, at + 1), false);
            struct go_table table;
            /* The middle of the magic number is the same in every version and byte order. */
            if (cursor_u16(&in) != UINT16_MAX || !go_table_start(&table, bytes_from(region->contents, at)))
                continue;
            tries++;
            if (belongs_to_image(&table, image, region->address + at))
                return region->address + at;
        }
    }
    return 0;
}

int go_table_open(struct go_table *table, const struct go_image *image, struct error *err)
{
    *table = (struct go_table){0};
    uint64_t address = image->table_address ? image->table_address : search_for_table(image);
    if (!address)
        return image->is_marked ? error_set(err, "was not found") : 0;
    if (open_at(table, image, address, err) == 0)
        return 0;
    table->function_count = 0;
    return -1;
}
