/* The slow path of the locator: mappings, JIT files, and the unwind rule of a location that is new. */
#include "libsym/resolve/locator.h"

#include "libsym/resolve/mapped_code.h"

enum {
    FIRST_SITE_BITS = 12,
    MOST_SITE_BITS = 19, /* a full table of this size is emptied */
};

bool locator_start(struct locator *locator, struct session *session, struct raw_stacks *raw)
{
    *locator = (struct locator){.session = session, .raw = raw, .bits = FIRST_SITE_BITS};
    locator->sites = calloc((size_t)1 << locator->bits, sizeof(struct site));
    return locator->sites != NULL;
}

void locator_free(struct locator *locator)
{
    free(locator->sites);
}

static uint32_t locate_in_kernel(struct locator *locator, uint64_t address, struct moment *moment)
{
    const struct session *session = locator->session;
    const struct mapping *mapping =
        processes_find_mapping(&session->processes, KERNEL_SPACE, address, moment);
    uint32_t module = mapping ? mapping->module : session->kernel_module;
    uint64_t offset = mapping ? address - mapping->start + mapping->file_offset
                              : address - session->modules.origin.kernel_base;
    return raw_stacks_location(locator->raw, LOCATION_MODULE, module, offset, NULL);
}

struct binary *locator_module_address(struct session *session, const struct mapping *mapping,
                                      uint64_t *address)
{
    pthread_mutex_lock(&session->lock);
    struct binary *binary = modules_binary(&session->modules, mapping->module);
    pthread_mutex_unlock(&session->lock);
    *address += mapping->file_offset - mapping->start;
    if (binary && !mapping->is_whole_image)
        binary_code_address(binary, *address, address);
    return binary;
}

static uint32_t locate_in_module(struct locator *locator, const struct mapping *mapping, uint64_t offset)
{
    struct binary *binary = locator_module_address(locator->session, mapping, &offset);
    bool is_new;
    uint32_t index = raw_stacks_location(locator->raw, LOCATION_MODULE, mapping->module, offset, &is_new);
    if (index == NO_INDEX || !is_new || !binary)
        return index;
    struct location *location = &locator->raw->locations.items[index];
    location->has_binary = true;
    pthread_mutex_lock(&locator->session->lock);
    location->rule = binary_unwind_rule(binary, offset, &locator->raw->rules);
    location->has_unwind_table = binary_has_unwind_table(binary);
    locator->has_met_go |= binary->go_table != NULL;
    pthread_mutex_unlock(&locator->session->lock);
    return index;
}

static const struct unwind_rule *rule_of_jit_code(struct locator *locator, const struct jit_code *code,
                                                  uint64_t offset)
{
    enum architecture architecture = locator->session->architecture;
    const struct unwind_rule *rule = NULL;
    /* The size settles these rules, even if the record makes no allowance for signing. */
    if (bytes_start_with(code->name, "py::"))
        rule = unwind_rule_python_trampoline(architecture, code->size, offset);
    if (!rule && code->unwind_frame.size) {
        struct eh_frame_sections sections = {
            .frame = code->unwind_frame, .frame_address = code->address + ((code->size + 7) & ~UINT64_C(7))};
        struct eh_frame *table = eh_frame_open(&sections);
        locator->raw->rules.out_of_memory |= !table;
        rule = unwind_rule_from_table(architecture, table, code->address + offset, &locator->raw->rules);
        eh_frame_close(table);
    }
    return rule;
}

static uint32_t locate_in_jit_code(struct locator *locator, struct jit_hit hit, uint64_t address)
{
    const struct jit_code *code = jit_set_code(&locator->session->jit, hit);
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
    const struct session *session = locator->session;
    const struct mapping *mapping = processes_find_mapping(&session->processes, process, address, moment);
    struct jit_hit hit;
    if (jit_set_find(&session->jit, process, address, mapping, moment, &hit))
        return locate_in_jit_code(locator, hit, address);
    if (!mapping)
        return raw_stacks_location(locator->raw, LOCATION_UNMAPPED, 0, address, NULL);
    if (mapping->original && address >= mapping->original->start && address < mapping->original->end)
        return locate_in_module(locator, mapping->original, address);
    if (mapping->module == NO_INDEX)
        return raw_stacks_location(locator->raw, LOCATION_ANONYMOUS, process, address, NULL);
    if (jit_set_find_in_maps(&session->jit, process, address, mapping, moment, &hit) &&
        mapped_code_is_named_by(locator->session, mapping, address, jit_set_code(&session->jit, hit)))
        return locate_in_jit_code(locator, hit, address);
    return locate_in_module(locator, mapping, address);
}

static void forget_sites(struct locator *locator)
{
    memset(locator->sites, 0, sizeof(struct site) << locator->bits);
    locator->site_count = 0;
}

bool locator_catch_up(struct locator *locator)
{
    struct session *session = locator->session;
    if (locator->change_count == session->change_count)
        return true;
    if (locator->site_count)
        forget_sites(locator);
    memset(locator->site_at_depth, 0, sizeof locator->site_at_depth);
    locator->change_count = session->change_count;
    return processes_index(&session->processes);
}

static void make_room(struct locator *locator)
{
    size_t size = (size_t)1 << locator->bits;
    if (locator->site_count < size / 4)
        return;
    struct site *old = locator->sites;
    struct site *larger =
        locator->bits < MOST_SITE_BITS ? vector_allocate_table(size * 2, sizeof *larger) : NULL;
    if (!larger) {
        forget_sites(locator);
        return;
    }
    locator->sites = larger;
    locator->bits++;
    for (size_t i = 0; i < size; i++) {
        if (old[i].duration)
            *locator_site(locator, old[i].process, old[i].address) = old[i];
    }
    free(old);
}

uint32_t locator_search(struct locator *locator, uint32_t process, uint64_t address, uint64_t time)
{
    struct moment moment = moment_at(time);
    uint32_t location = process == IN_KERNEL ? locate_in_kernel(locator, address, &moment)
                                             : locate_in_process(locator, process, address, &moment);
    if (locator->raw->rules.out_of_memory)
        return NO_INDEX;
    make_room(locator);
    struct site *site = locator_site(locator, process, address);
    locator->site_count += site->duration == 0;
    *site = (struct site){address, moment.from, moment.until - moment.from, process, location};
    return location;
}
