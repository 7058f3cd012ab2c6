/* Keeps a deriver for each binary, and the rules that they gave. */
#include "libsym/resolve/derived_rules.h"

#include "formats/disassembly/disassembler.h"
#include "libsym/native/code_source.h"
#include "libsym/unwind/machine.h"

struct derived_binary {
    struct code_source source;
    struct deriver *deriver;
};

static bool has_disassembler(struct derived_rules *derived, struct report *report)
{
    if (derived->has_sought_disassembler)
        return derived->disassembler != NULL;
    derived->has_sought_disassembler = true;
    struct disassembler *disassembler = arena_allocate(&derived->arena, sizeof *disassembler);
    struct error err;
    if (disassembler && disassembler_open(disassembler, ARCHITECTURE_X86_64, &err) == 0)
        derived->disassembler = disassembler;
    else if (!disassembler || err.code == ERROR_MEMORY)
        derived->arena.out_of_memory = true;
    else
        report_note(report,
                    "stacks may be cut, or lack a caller, in code without unwind rules; deriving those takes "
                    "Capstone %d: %s",
                    CS_API_MAJOR, err.message);
    return derived->disassembler != NULL;
}

static struct derived_binary *add_binary(struct derived_rules *derived, struct binary *binary)
{
    struct derived_binary *added = arena_allocate(&derived->arena, sizeof *added);
    if (!added || !vector_push(&derived->binaries, added))
        return NULL;
    struct derive_source source;
    if (code_source_open(&added->source, binary, &source) &&
        index_map_put(&derived->binary_index, (uintptr_t)binary, 0, derived->binaries.count - 1))
        added->deriver = derive_new(derived->disassembler, source);
    return added;
}

/* NULL if the location's code cannot be decoded. */
static struct deriver *deriver_of(struct derived_rules *derived, struct module_table *modules,
                                  const struct location *location)
{
    struct binary *binary =
        location->kind == LOCATION_MODULE ? modules_binary(modules, location->owner) : NULL;
    if (!binary || binary->elf.architecture != ARCHITECTURE_X86_64 ||
        !has_disassembler(derived, modules->report))
        return NULL;
    uint32_t index = index_map_get(&derived->binary_index, (uintptr_t)binary, 0);
    const struct derived_binary *known =
        index == NO_INDEX ? add_binary(derived, binary) : derived->binaries.items[index];
    derived->arena.out_of_memory |= !known || !known->deriver;
    return known ? known->deriver : NULL;
}

static const struct unwind_rule *derive(struct derived_rules *derived, struct module_table *modules,
                                        const struct location *location, bool is_return_address)
{
    struct deriver *deriver = deriver_of(derived, modules, location);
    struct cfi_row row;
    if (!deriver || !derive_find_row(deriver, location->address + is_return_address, is_return_address,
                                     &derived->arena, &row))
        return NULL;
    return unwind_rule_compile(&unwind_machine_x86_64, &row, &derived->arena);
}

static uint32_t scope_of(const struct location *location, bool is_return_address)
{
    return location->owner << 1 | is_return_address;
}

uint32_t derived_rules_find(struct derived_rules *derived, struct module_table *modules,
                            const struct location *location, bool is_return_address)
{
    uint32_t index = index_map_intern(
        &derived->rule_index, location->address, scope_of(location, is_return_address), &derived->rules,
        (struct derived_rule){.rule = derive(derived, modules, location, is_return_address)});
    return derived->arena.out_of_memory ? NO_INDEX : index;
}

bool derived_rules_is_call(struct derived_rules *derived, struct module_table *modules,
                           const struct location *location)
{
    struct deriver *deriver = deriver_of(derived, modules, location);
    return deriver && derive_follows_call(deriver, location->address + 1);
}

static bool gave_caller(const struct derived_rules *derived, const struct location *location)
{
    if (location->kind != LOCATION_MODULE || location->rule)
        return false;
    for (int is_return_address = 0; is_return_address < 2; is_return_address++) {
        uint32_t index =
            index_map_get(&derived->rule_index, location->address, scope_of(location, is_return_address));
        if (index != NO_INDEX && derived->rules.items[index].gave_caller)
            return true;
    }
    return false;
}

bool derived_rules_count(const struct derived_rules *derived, const struct raw_stacks *raw,
                         const struct profile *profile, struct report *report)
{
    if (derived->binaries.count == 0)
        return true;
    bool *is_derived = calloc((size_t)raw->stacks.count + 1, sizeof *is_derived);
    if (!is_derived)
        return false;
    const struct location *locations = raw->locations.items;
    for (uint32_t i = 0; i < raw->stacks.count; i++) {
        const struct profile_stack *stack = &raw->stacks.items[i];
        if (stack->parent != NO_INDEX &&
            locations[raw->stacks.items[stack->parent].frame].kind != LOCATION_CUT)
            is_derived[i] = is_derived[stack->parent] || gave_caller(derived, &locations[stack->frame]);
    }
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (sample->stack != NO_INDEX && is_derived[sample->stack])
            report->derived_stacks += (uint64_t)(1 + (int64_t)sample->extra_count);
    }
    free(is_derived);
    return true;
}

void derived_rules_free(struct derived_rules *derived)
{
    for (uint32_t i = 0; i < derived->binaries.count; i++) {
        derive_free(derived->binaries.items[i]->deriver);
        code_source_close(&derived->binaries.items[i]->source);
    }
    if (derived->disassembler)
        disassembler_close(derived->disassembler);
    vector_free(&derived->binaries);
    vector_free(&derived->rules);
    index_map_free(&derived->binary_index);
    index_map_free(&derived->rule_index);
    arena_free(&derived->arena);
}
