/* Sorts the pieces, and joins those that are close. */
#include "libsym/python/gather.h"

#include <sys/param.h>

#include "formats/base/sort.h"

enum {
    WIDEST_GAP = 2048, /* less than a page, so what lies between two pieces is mapped too */
};

void gather_clear(struct gather *gather)
{
    gather->pieces.count = 0;
    gather->plan.count = 0;
}

bool gather_add(struct gather *gather, uint64_t address, size_t size)
{
    return vector_push(&gather->pieces,
                       (struct gathered_piece){address, (uint32_t)size, gather->pieces.count});
}

static bool make_plan(struct gather *gather)
{
    uint32_t count = gather->pieces.count;
    if (!vector_sort_by_key(&gather->pieces) || !vector_reserve(&gather->offsets, count) ||
        !vector_reserve(&gather->plan, count))
        return false;
    size_t earlier = 0; /* the size of the reads before `last` */
    struct target_read *last = NULL;
    for (const struct gathered_piece *piece = gather->pieces.items; count-- > 0; piece++) {
        if (!last || piece->address - last->address > last->size + WIDEST_GAP) {
            earlier += last ? last->size : 0;
            last = &gather->plan.items[gather->plan.count++];
            *last = (struct target_read){.address = piece->address};
        }
        last->size = MAX(last->size, piece->address - last->address + piece->size);
        gather->offsets.items[piece->index] = (uint32_t)(earlier + piece->address - last->address);
    }
    if (!last || !vector_reserve(&gather->room, earlier + last->size))
        return false;
    uint8_t *room = gather->room.items;
    for (struct target_read *read = gather->plan.items; read <= last; room += read++->size)
        read->buffer = room;
    return true;
}

bool gather_read(struct gather *gather, struct target *target)
{
    if (gather->plan.count == 0 && !make_plan(gather)) {
        gather->plan.count = 0;
        return false;
    }
    return target->operations->read(target, gather->plan.items, gather->plan.count);
}

void gather_free(struct gather *gather)
{
    vector_free(&gather->pieces);
    vector_free(&gather->offsets);
    vector_free(&gather->plan);
    vector_free(&gather->room);
}
