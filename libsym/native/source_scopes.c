/* Spells the scope of a C++ function that has no linkage name. gcc gives none to a function that other units
 * cannot call: a lambda, a static function, or a template that is made for such a type. */
#include "formats/base/limits.h"
#include "formats/base/text.h"
#include "libsym/native/dwarf_parts.h"

enum {
    /* An older dwarf.h has no names for these. */
    LANGUAGE_CPP_17 = 0x2a,
    LANGUAGE_CPP_20 = 0x2b,
};

static bool is_cpp(struct dwarf_unit *unit)
{
    struct entry root;
    struct entry_attributes attributes;
    if (!entry_at(unit, unit->header->root, &root) || !entry_read_attributes(&root, &attributes))
        return false;
    switch (attribute_value(&attributes, ATTRIBUTE_LANGUAGE).number) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case DW_LANG_ObjC_plus_plus:
    case LANGUAGE_CPP_17:
    case LANGUAGE_CPP_20:
        return true;
    default:
        return false;
    }
}

static bool is_class(const struct entry *entry)
{
    uint64_t tag = entry->shape->tag;
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Some versions of gcc call every closure `<lambda(ARGUMENTS)>`. */
static bool is_anonymous(const char *name)
{
    return !name || text_starts_with(name, "<lambda");
}

/* A closure has a call operator, and gcc adds these others. */
static bool is_member_of_closure(const char *name)
{
    return text_starts_with(name, "operator()") || text_starts_with(name, "_FUN") ||
           text_starts_with(name + (name[0] == '~'), "<lambda");
}

/* Counts from 1, among the classes without names that one line declares side by side. */
static unsigned place_on_line(struct source_reader *reader, const struct entry *class, uint32_t line)
{
    struct parentage around;
    unsigned place = 1;
    if (!parents_find(&reader->parents, class, &around))
        return place;
    for (uint32_t back = 1; back <= around.elders.count && back <= MOST_LAMBDAS_A_LINE; back++) {
        uint64_t offset = reader->parents.children.items[around.elders.first + around.elders.count - back];
        struct entry elder;
        struct entry_attributes attributes;
        if (entry_at(class->unit, offset, &elder) && is_class(&elder) &&
            entry_read_attributes(&elder, &attributes))
            place += attribute_value(&attributes, ATTRIBUTE_DECL_LINE).number == line &&
                     is_anonymous(dwarf_text(elder.unit, attribute_value(&attributes, ATTRIBUTE_NAME)));
    }
    return place;
}

/* It goes by its line, since DWARF lacks the number that a symbol gives a lambda. */
static const char *anonymous_class(struct source_reader *reader, const struct declaration *class,
                                   const char *member)
{
    const char *kind = is_member_of_closure(member) ? "lambda" : "unnamed type";
    uint32_t line = class->frame.function_line;
    unsigned place = place_on_line(reader, &class->entry, line);
    return place == 1 ? arena_format(&reader->arena, "{%s:%u}", kind, line)
                      : arena_format(&reader->arena, "{%s:%u#%u}", kind, line, place);
}

/* NULL for one that is not spelt, such as a block. */
static const char *name_of_scope(struct source_reader *reader, const struct declaration *scope,
                                 const char *member)
{
    uint64_t tag = scope->entry.shape->tag;
    if (is_class(&scope->entry))
        return is_anonymous(scope->plain_name) ? anonymous_class(reader, scope, member) : scope->plain_name;
    if (tag == DW_TAG_namespace)
        return scope->plain_name ? scope->plain_name : "(anonymous namespace)";
    return tag == DW_TAG_subprogram ? scope->plain_name : NULL;
}

static const char *join_outermost_first(struct arena *arena, const char *const *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strnlen(parts[i], LONGEST_DEMANGLED_NAME) + strlen("::");
    if (count == 1 || size > LONGEST_DEMANGLED_NAME)
        return parts[0];
    char *name = arena_allocate(arena, size);
    for (char *end = name; name && count-- > 0;)
        end = stpcpy(stpcpy(end, parts[count]), count ? "::" : "");
    return name;
}

void source_scopes_qualify(struct source_reader *reader, struct dwarf_unit *unit,
                           struct declaration *function)
{
    if (!is_cpp(unit))
        return;
    const char *parts[DEEPEST_DWARF_SCOPE + 1] = {function->plain_name};
    size_t count = 1;
    struct declaration scope = *function;
    struct parentage around;
    for (int depth = 0;
         depth < DEEPEST_DWARF_SCOPE && parents_find(&reader->parents, &scope.entry, &around) &&
         around.parent.offset != around.parent.unit->header->root;
         depth++) {
        scope = source_reader_declaration(reader, &around.parent);
        parts[count] = name_of_scope(reader, &scope, parts[count - 1]);
        count += parts[count] != NULL;
        /* gcc says where a lambda is only in its class. */
        if (depth == 0 && !function->frame.function_file && is_class(&scope.entry)) {
            function->frame.function_file = scope.frame.function_file;
            function->frame.function_line = scope.frame.function_line;
        }
    }
    function->frame.function = join_outermost_first(&reader->arena, parts, count);
    reader->out_of_memory |= reader->arena.out_of_memory || reader->parents.out_of_memory;
}
