/* A waiting record serves one load, so code that later reuses the address gets nothing from it. */
#include "formats/jitdump/prefaces.h"

#include "formats/jitdump/function_unwind.h"

/* Stands in a map for a record that has had its load. */
#define TAKEN (NO_INDEX - 1)

/* The newest record is kept out of the map, which therefore stays empty for most runtimes. */
static bool hold_lines(struct jitdump_prefaces *prefaces, const struct jitdump_lines *lines,
                       struct arena *arena)
{
    const struct jitdump_lines *earlier = prefaces->next.lines;
    if (earlier &&
        !(index_map_put(&prefaces->lines_by_address, earlier->address, 0, prefaces->earlier_lines.count) &&
          vector_push(&prefaces->earlier_lines, earlier)))
        return false;
    prefaces->next.lines = (const void *)arena_copy(arena, bytes_of(lines, sizeof *lines));
    return prefaces->next.lines != NULL;
}

static const struct jitdump_lines *take_lines(struct jitdump_prefaces *prefaces, uint64_t address)
{
    const struct jitdump_lines *lines = NULL;
    uint32_t row = index_map_get(&prefaces->lines_by_address, address, 0);
    if (row < prefaces->earlier_lines.count) {
        lines = prefaces->earlier_lines.items[row];
        prefaces->earlier_lines.items[row] = NULL;
    }
    if (prefaces->next.lines && prefaces->next.lines->address == address) {
        lines = prefaces->next.lines;
        prefaces->next.lines = NULL;
    }
    return lines;
}

static struct eh_frame_sections sections_of(const struct jitdump_unwind *module)
{
    return (struct eh_frame_sections){.frame = module->frame, .frame_address = module->module_frame_address};
}

static bool hold_unwind(struct jitdump_prefaces *prefaces, const struct jitdump_unwind *unwind)
{
    prefaces->next.has_unwind = !unwind->module_frame_address;
    prefaces->next.unwind = *unwind;
    if (prefaces->next.has_unwind)
        return true;
    prefaces->module = *unwind;
    index_map_free(&prefaces->entry_by_address);
    struct eh_frame_sections sections = sections_of(unwind);
    uint64_t next = 0;
    for (uint64_t offset = 0; eh_skip_entry(&sections, &next); offset = next) {
        struct eh_fde fde;
        if (eh_read_fde(&sections, offset, &fde) &&
            !index_map_put(&prefaces->entry_by_address, fde.start, 0, (uint32_t)offset))
            return false;
    }
    return true;
}

static bool take_unwind(struct jitdump_prefaces *prefaces, const struct jitdump_code *load,
                        struct arena *arena, struct jitdump_preface *preface)
{
    if (prefaces->next.has_unwind) {
        preface->has_unwind = true;
        preface->unwind = prefaces->next.unwind;
        prefaces->next.has_unwind = false;
        return true;
    }
    uint32_t offset = index_map_get(&prefaces->entry_by_address, load->address, 0);
    struct eh_frame_sections sections = sections_of(&prefaces->module);
    struct eh_fde fde;
    if (offset >= TAKEN || !eh_read_fde(&sections, offset, &fde))
        return true;
    preface->has_unwind = jitdump_function_unwind(&fde, load->size, arena, &preface->unwind);
    return !arena->out_of_memory && index_map_put(&prefaces->entry_by_address, load->address, 0, TAKEN);
}

bool jitdump_prefaces_pass(struct jitdump_prefaces *prefaces, const struct jitdump_record *record,
                           struct arena *arena, struct jitdump_preface *preface)
{
    /* Their loads may be among the records that were lost. */
    if (record->follows_gap)
        jitdump_prefaces_free(prefaces);
    if (record->type == JITDUMP_LINES)
        return hold_lines(prefaces, &record->lines, arena);
    if (record->type == JITDUMP_UNWIND)
        return hold_unwind(prefaces, &record->unwind);
    if (record->type != JITDUMP_LOAD)
        return true;
    *preface = (struct jitdump_preface){.lines = take_lines(prefaces, record->code.address)};
    return take_unwind(prefaces, &record->code, arena, preface);
}

void jitdump_prefaces_free(struct jitdump_prefaces *prefaces)
{
    vector_free(&prefaces->earlier_lines);
    index_map_free(&prefaces->lines_by_address);
    index_map_free(&prefaces->entry_by_address);
    *prefaces = (struct jitdump_prefaces){0};
}
