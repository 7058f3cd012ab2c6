/* Finds the FDE for an address, through the header's search table or an index of our own. */
#include "formats/ehframe/ehframe.h"

#include "formats/base/sort.h"
#include "formats/base/vector.h"
#include "formats/ehframe/encoding.h"
#include "formats/ehframe/entry.h"

enum {
    HEADER_VERSION = 1,
    SEARCH_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4, /* what linkers write; others get an index */
    SEARCH_FIELD_SIZE = 4,
    SEARCH_ROW_SIZE = 2 * SEARCH_FIELD_SIZE, /* a function's address, then its FDE's */
};

struct index_row {
    uint64_t start;
    uint64_t offset;
};

struct eh_frame {
    struct eh_frame_sections sections;
    struct bytes search_table; /* empty when the index is used */
    VECTOR(struct index_row) index;
    bool is_damaged;
};

/* Leaves the search table alone if it is in another encoding, and empties it if it is absent or cut short. */
static bool read_header(struct bytes input, uint64_t address, uint64_t *frame_address,
                        struct bytes *search_table)
{
    struct cursor in = eh_cursor(input);
    uint8_t version = cursor_u8(&in);
    uint8_t frame_encoding = cursor_u8(&in);
    uint8_t count_encoding = cursor_u8(&in);
    uint8_t table_encoding = cursor_u8(&in);
    *frame_address = eh_read_pointer(&in, frame_encoding, address, address);
    if (version != HEADER_VERSION || cursor_overran(&in))
        return false;
    uint64_t count = eh_read_pointer(&in, count_encoding, address, address);
    if (table_encoding == SEARCH_ENCODING)
        *search_table = cursor_array(&in, count, SEARCH_ROW_SIZE);
    return true;
}

bool eh_frame_address_from_header(struct bytes header, uint64_t header_address, uint64_t *frame_address)
{
    struct bytes unused;
    return read_header(header, header_address, frame_address, &unused);
}

static bool build_index(struct eh_frame *table)
{
    uint64_t next = 0;
    uint64_t offset = 0;
    for (; eh_skip_entry(&table->sections, &next); offset = next) {
        struct eh_fde fde;
        bool is_read = eh_read_fde(&table->sections, offset, &fde);
        table->is_damaged |= !is_read && eh_is_fde(&table->sections, offset);
        if (!is_read || fde.size == 0 || fde.start < table->sections.code_start)
            continue;
        if (!vector_push(&table->index, (struct index_row){fde.start, offset}))
            return false;
    }
    table->is_damaged |= table->sections.is_debug_frame && offset < table->sections.frame.size;
    return vector_sort_by_key(&table->index);
}

bool eh_frame_is_damaged(const struct eh_frame *table)
{
    return table->is_damaged;
}

struct eh_frame *eh_frame_open(const struct eh_frame_sections *sections)
{
    struct eh_frame *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    table->sections = *sections;
    uint64_t frame_address;
    if (!read_header(sections->header, sections->header_address, &frame_address, &table->search_table) ||
        frame_address != sections->frame_address)
        table->search_table.size = 0;
    if (table->search_table.size == 0 && !build_index(table)) {
        eh_frame_close(table);
        return NULL;
    }
    return table;
}

void eh_frame_close(struct eh_frame *table)
{
    if (!table)
        return;
    vector_free(&table->index);
    free(table);
}

static inline uint64_t search_field(const struct eh_frame *table, size_t row, size_t column)
{
    struct cursor in = eh_cursor(table->search_table);
    cursor_skip(&in, row * SEARCH_ROW_SIZE + column * SEARCH_FIELD_SIZE);
    return table->sections.header_address + (uint64_t)(int32_t)cursor_u32(&in);
}

/* Reads the FDE of the last function that starts at or before `address`, or else of the first. */
static bool search_header(const struct eh_frame *table, uint64_t address, struct eh_fde *fde)
{
    size_t row = 0;
    for (size_t count = table->search_table.size / SEARCH_ROW_SIZE; count > 1; count -= count / 2) {
        /* Arithmetic, because a branch here is mispredicted half the time. */
        size_t is_in_upper_half = search_field(table, row + count / 2, 0) <= address;
        row += -is_in_upper_half & count / 2;
    }
    return eh_read_fde(&table->sections, search_field(table, row, 1) - table->sections.frame_address, fde);
}

static bool search_index(const struct eh_frame *table, uint64_t address, struct eh_fde *fde)
{
    uint32_t count = vector_count_up_to(&table->index, address);
    return count > 0 && eh_read_fde(&table->sections, table->index.items[count - 1].offset, fde);
}

static bool find_entry(const struct eh_frame *table, uint64_t address, struct eh_fde *fde)
{
    bool found =
        table->search_table.size > 0 ? search_header(table, address, fde) : search_index(table, address, fde);
    return found && address - fde->start < fde->size;
}

bool eh_frame_find_row(const struct eh_frame *table, uint64_t address, struct cfi_row *row)
{
    struct eh_fde fde;
    return find_entry(table, address, &fde) && eh_run_program(&fde, address, row);
}

bool eh_frame_function_bounds(const struct eh_frame *table, uint64_t address, uint64_t *start, uint64_t *size)
{
    struct eh_fde fde;
    if (!find_entry(table, address, &fde))
        return false;
    *start = fde.start;
    *size = fde.size;
    return true;
}
