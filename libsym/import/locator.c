/* The slow path of the locator: mappings, JIT files, and the unwind rule of a location that is new. */
#include "libsym/import/locator.h"

bool locator_start(struct locator *locator, struct recording *recording, struct raw_stacks *raw)
{
    *locator = (struct locator){recording, raw, calloc((size_t)1 << SITE_CACHE_BITS, sizeof(struct site))};
    return locator->sites != NULL;
}

void locator_free(struct locator *locator)
{
    free(locator->sites);
}

static uint32_t locate_in_kernel(struct locator *locator, uint64_t address, struct moment *moment)
{
    const struct recording *recording = locator->recording;
    const struct mapping *mapping = address_space_find(&recording->processes.kernel, address, moment);
    uint32_t module = mapping ? mapping->module : recording->kernel_module;
    uint64_t offset = mapping ? address - mapping->start + mapping->file_offset
                              : address - recording->modules.origin.kernel_base;
    return raw_stacks_location(locator->raw, LOCATION_MODULE, module, offset, NULL);
}

/* Without the binary, the offset in the file has to stand for the address, as it does in perf. */
static uint32_t locate_in_module(struct locator *locator, const struct mapping *mapping, uint64_t address)
{
    struct binary *binary = modules_binary(&locator->recording->modules, mapping->module);
    uint64_t offset = address - mapping->start + mapping->file_offset;
    if (binary)
        binary_code_address(binary, offset, &offset);
    bool is_new;
    uint32_t index = raw_stacks_location(locator->raw, LOCATION_MODULE, mapping->module, offset, &is_new);
    if (index != NO_INDEX && is_new && binary)
        locator->raw->locations.items[index].rule = binary_unwind_rule(binary, offset, &locator->raw->rules);
    return index;
}

static const struct unwind_rule *rule_of_jit_code(struct locator *locator, const struct jit_code *code,
                                                  uint64_t offset)
{
    enum architecture architecture = locator->recording->architecture;
    const struct unwind_rule *rule = NULL;
    /* The size settles these rules, even if the record makes no allowance for signing. */
    if (bytes_start_with(code->name, "py::"))
        rule = unwind_rule_python_trampoline(architecture, code->size, offset);
    if (!rule && code->unwind_frame.size) {
        struct eh_frame_sections sections = {
            .frame = code->unwind_frame, .frame_address = code->address + ((code->size + 7) & ~UINT64_C(7))};
        struct eh_frame *table = eh_frame_open(&sections);
        rule = unwind_rule_from_table(architecture, table, code->address + offset, &locator->raw->rules);
        eh_frame_close(table);
    }
    return rule;
}

static uint32_t locate_in_jit_code(struct locator *locator, struct jit_hit hit, uint64_t address)
{
    const struct jit_code *code = jit_set_code(&locator->recording->jit, hit);
    uint64_t offset = address - code->address;
    bool is_new;
    uint32_t index = raw_stacks_location(locator->raw, hit.is_guess ? LOCATION_JIT_GUESS : LOCATION_JIT,
                                         hit.file, pair_key(hit.code, (uint32_t)offset), &is_new);
    if (index != NO_INDEX && is_new)
        locator->raw->locations.items[index].rule = rule_of_jit_code(locator, code, offset);
    return index;
}

static uint32_t locate_in_process(struct locator *locator, uint32_t process, uint64_t address,
                                  struct moment *moment)
{
    const struct recording *recording = locator->recording;
    const struct mapping *mapping = processes_find_mapping(&recording->processes, process, address, moment);
    struct jit_hit hit;
    if (jit_set_find(&recording->jit, process, address, mapping, moment, &hit))
        return locate_in_jit_code(locator, hit, address);
    if (!mapping)
        return raw_stacks_location(locator->raw, LOCATION_UNMAPPED, 0, address, NULL);
    if (mapping->module == NO_INDEX)
        return raw_stacks_location(locator->raw, LOCATION_ANONYMOUS, process, address, NULL);
    return locate_in_module(locator, mapping, address);
}

void locator_search(struct locator *locator, uint32_t process, uint64_t address, uint64_t time,
                    struct site *site)
{
    struct moment moment = moment_at(time);
    uint32_t location = process == IN_KERNEL ? locate_in_kernel(locator, address, &moment)
                                             : locate_in_process(locator, process, address, &moment);
    *site = (struct site){address, moment.from, moment.until - moment.from, process, location};
}
