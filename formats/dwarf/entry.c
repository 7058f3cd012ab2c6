/* Decodes entries by their abbreviations. */
#include "formats/dwarf/entry.h"

static struct cursor cursor_at(const struct dwarf_unit *unit, uint64_t offset)
{
    struct cursor in = unit->entries;
    cursor_skip(&in, offset);
    return in;
}

/* NULL for the zero that ends a list of children, and for an unknown code, which fails the cursor. */
static inline const struct abbreviation *read_shape(struct dwarf_unit *unit, struct cursor *in)
{
    uint64_t code = eh_read_unsigned(in);
    const struct abbreviation *shape = code ? abbreviation_find(unit->abbreviations, code) : NULL;
    if (code && !shape)
        cursor_fail(in);
    return shape;
}

bool entry_at(struct dwarf_unit *unit, uint64_t offset, struct entry *entry)
{
    struct cursor in = cursor_at(unit, offset);
    const struct abbreviation *shape = offset >= unit->header->root ? read_shape(unit, &in) : NULL;
    *entry = (struct entry){unit, offset, cursor_offset(&in), shape};
    return shape != NULL;
}

static inline struct dwarf_value read_value(const struct dwarf_unit *unit, const struct attribute_step *step,
                                            struct cursor *in)
{
    if (step->form == DW_FORM_implicit_const)
        return (struct dwarf_value){step->form, step->constant};
    if (step->size == sizeof(uint8_t) || step->size == sizeof(uint32_t))
        return (struct dwarf_value){step->form, dwarf_read_sized(in, step->size)};
    uint64_t form = step->form == DW_FORM_indirect ? eh_read_unsigned(in) : step->form;
    return (struct dwarf_value){(uint32_t)form, dwarf_read_form(in, form, unit->header->encoding)};
}

bool entry_read_attributes(const struct entry *entry, struct entry_attributes *attributes)
{
    memset(attributes->forms, 0, sizeof attributes->forms);
    struct cursor in = cursor_at(entry->unit, entry->attributes);
    for (uint16_t i = 0; i < entry->shape->step_count; i++) {
        const struct attribute_step *step = &entry->shape->steps[i];
        cursor_skip(&in, step->lead);
        struct dwarf_value value = read_value(entry->unit, step, &in);
        attributes->forms[step->attribute] = (uint16_t)value.form;
        attributes->numbers[step->attribute] = value.number;
    }
    if (cursor_overran(&in))
        memset(attributes->forms, 0, sizeof attributes->forms);
    return !cursor_overran(&in);
}

/* Returns the offset of the entry's next sibling, or 0 if it does not say. */
static inline uint64_t pass_attributes(const struct dwarf_unit *unit, const struct abbreviation *shape,
                                       struct cursor *in)
{
    if (shape->has_fixed_size) {
        cursor_skip(in, shape->size);
        return 0;
    }
    uint64_t sibling = 0;
    for (uint16_t i = 0; i < shape->step_count; i++) {
        const struct attribute_step *step = &shape->steps[i];
        cursor_skip(in, step->lead);
        if (step->size != VARYING_SIZE && step->attribute != ATTRIBUTE_SIBLING) {
            cursor_skip(in, step->size);
            continue;
        }
        struct dwarf_value value = read_value(unit, step, in);
        if (step->attribute == ATTRIBUTE_SIBLING && is_local_reference(value.form))
            sibling = unit->header->offset + value.number;
    }
    cursor_skip(in, shape->tail);
    return sibling;
}

/* Passes an entry's attributes, and all the entries below it. */
static void pass_tree(struct dwarf_unit *unit, const struct abbreviation *shape, struct cursor *in)
{
    for (uint64_t depth = 0;; shape = read_shape(unit, in)) {
        uint64_t sibling = shape ? pass_attributes(unit, shape, in) : 0;
        if (!shape)
            depth--;
        else if (shape->has_children && sibling > cursor_offset(in))
            cursor_skip(in, sibling - cursor_offset(in));
        else
            depth += shape->has_children;
        if (depth == 0 || cursor_left(in) == 0)
            return;
    }
}

/* The end of the unit closes every level, since some producers leave out the last zeros. */
bool entry_walk_next(struct entry_walk *walk, bool enters)
{
    struct entry *entry = &walk->entry;
    struct cursor in = cursor_at(entry->unit, entry->attributes);
    if (enters && entry->shape->has_children) {
        pass_attributes(entry->unit, entry->shape, &in);
        walk->depth++;
    } else if (walk->depth) {
        pass_tree(entry->unit, entry->shape, &in);
    }
    for (; walk->depth && cursor_left(&in); walk->depth--) {
        uint64_t offset = cursor_offset(&in);
        const struct abbreviation *shape = read_shape(entry->unit, &in);
        if (shape) {
            *entry = (struct entry){entry->unit, offset, cursor_offset(&in), shape};
            return true;
        }
    }
    walk->is_damaged = cursor_overran(&in);
    return false;
}
