/* Resolves each distinct location once, then rebuilds the stacks from the frames that result. */
#include "libsym/import/symbolicate.h"

#include <inttypes.h>

#include "formats/base/parallel.h"
#include "formats/base/text.h"
#include "libsym/jit/lines.h"
#include "libsym/jit/names.h"
#include "libsym/native/demangle.h"

struct symbolicator {
    const struct raw_stacks *raw;
    struct module_table *modules;
    const struct jit_set *jit;
    const struct options *options;
    struct profile *profile;
    struct arena scratch;
    struct jit_line_cache jit_lines;
    VECTOR(uint32_t) used_modules;     /* module i of the profile is this one of the recording */
    struct index_map module_rows;      /* and the other way round */
    VECTOR(uint32_t) symbol_functions; /* beside the profile's symbols */
    VECTOR(uint32_t) location_frames;  /* NO_INDEX for a location that is filtered out */
    VECTOR(uint32_t) stack_rows;
};

static bool use_module(struct symbolicator *symbolicator, uint32_t index)
{
    if (index_map_get(&symbolicator->module_rows, index, 0) != NO_INDEX)
        return true;
    struct profile *profile = symbolicator->profile;
    const struct module *module = &symbolicator->modules->modules.items[index];
    const struct build_id *id =
        module->binary.elf.handle ? &module->binary.elf.build_id : &module->identity.build_id;
    const char *hex = text_hex(&symbolicator->scratch, build_id_bytes(id));
    if (!hex)
        return false;
    if (module_is_kernel(module))
        modules_load_kernel(symbolicator->modules);
    struct profile_module row = {profile_string(profile, module->name), profile_string(profile, module->path),
                                 profile_string(profile, hex)};
    return index_map_put(&symbolicator->module_rows, index, 0, profile->modules.count) &&
           vector_push(&profile->modules, row) && vector_push(&symbolicator->used_modules, index);
}

static void load_symbols(void *context, size_t row)
{
    struct symbolicator *symbolicator = context;
    modules_symbols(symbolicator->modules, symbolicator->used_modules.items[row]);
}

static bool load_modules(struct symbolicator *symbolicator)
{
    for (uint32_t i = 0; i < symbolicator->raw->locations.count; i++) {
        const struct location *location = &symbolicator->raw->locations.items[i];
        if (location->kind == LOCATION_MODULE && location->hits && !use_module(symbolicator, location->owner))
            return false;
    }
    parallel_for(symbolicator->options->jobs, symbolicator->used_modules.count, load_symbols, symbolicator);
    for (uint32_t i = 0; i < symbolicator->used_modules.count; i++)
        modules_warn(symbolicator->modules, symbolicator->used_modules.items[i]);
    return true;
}

/* `module` is a row of the profile, or NO_INDEX. */
static uint32_t unnamed_function(struct symbolicator *symbolicator, uint32_t module, uint64_t address,
                                 enum category category)
{
    struct profile *profile = symbolicator->profile;
    const char *module_name =
        module == NO_INDEX ? "" : profile_text(profile, profile->modules.items[module].name);
    const char *name =
        arena_format(&symbolicator->scratch, "%s%s0x%" PRIx64, module_name, *module_name ? "+" : "", address);
    if (!name)
        return NO_INDEX;
    struct profile_function function = {
        .name = profile_string(profile, name), .module = module, .category = category, .is_unnamed = true};
    return profile_intern_function(profile, &function);
}

/* Adds the symbol and its function the first time, so that a name is demangled once. */
static bool name_by_symbol(struct symbolicator *symbolicator, const struct symbol *symbol,
                           struct profile_function function, struct profile_frame *frame)
{
    struct profile *profile = symbolicator->profile;
    struct profile_symbol row = {.address = symbol->address, .size = symbol->size, .module = function.module};
    frame->symbol = profile_intern_symbol(profile, &row);
    if (frame->symbol == NO_INDEX)
        return false;
    if (frame->symbol == symbolicator->symbol_functions.count) {
        const char *demangled = demangle(&symbolicator->scratch, symbol->name, DEMANGLE_FULL);
        const char *spelling = demangle(&symbolicator->scratch, symbol->name, DEMANGLE_NAME_ONLY);
        function.spelling = spelling ? profile_string(profile, spelling) : EMPTY_STRING;
        function.name =
            string_intern(&profile->strings, demangled ? bytes_of_string(demangled) : symbol->name);
        profile->symbols.items[frame->symbol].name = function.name;
        if (!vector_push(&symbolicator->symbol_functions, profile_intern_function(profile, &function)))
            return false;
    }
    frame->function = symbolicator->symbol_functions.items[frame->symbol];
    return true;
}

static void name_by_runtime(struct symbolicator *symbolicator, const struct jit_runtime *runtime,
                            const struct jit_code *code, uint64_t offset, struct profile_frame *frame)
{
    struct profile_function function;
    jit_describe(&symbolicator->profile->strings, runtime, code, &function, frame);
    if (jit_add_line(&symbolicator->jit_lines, &symbolicator->profile->strings, code, offset, &function,
                     frame))
        frame->function = profile_intern_function(symbolicator->profile, &function);
}

static void name_in_module(struct symbolicator *symbolicator, const struct location *location,
                           struct profile_frame *frame)
{
    const struct module *module = &symbolicator->modules->modules.items[location->owner];
    const symbol_table *symbols = modules_symbols(symbolicator->modules, location->owner);
    bool was_stepped_back_too_far = location->rule && unwind_rule_is_signal_frame(location->rule);
    const struct symbol *symbol =
        symbols ? symbol_table_find(symbols, location->address + was_stepped_back_too_far) : NULL;
    struct profile_function function = {
        .module = index_map_get(&symbolicator->module_rows, location->owner, 0),
        .category = module_is_kernel(module) ? CATEGORY_KERNEL : CATEGORY_NATIVE,
    };
    if (symbol && module->identity.is_injected) {
        struct jit_code code = {.size = symbol->size, .name = symbol->name};
        name_by_runtime(symbolicator, module->runtime, &code, 0, frame);
        return;
    }
    frame->address = location->address;
    if (symbol)
        name_by_symbol(symbolicator, symbol, function, frame);
    else
        frame->function =
            unnamed_function(symbolicator, function.module, location->address, function.category);
}

static void name_jit_code(struct symbolicator *symbolicator, const struct location *location,
                          struct profile_frame *frame)
{
    const struct jit_set *jit = symbolicator->jit;
    struct jit_hit hit = {.file = location->owner, .code = (uint32_t)(location->address >> 32)};
    const struct process *process = &jit->table->processes.items[jit->files.items[hit.file].process];
    name_by_runtime(symbolicator, process->runtime, jit_set_code(jit, hit), (uint32_t)location->address,
                    frame);
}

static uint32_t label_function(struct profile *profile, const char *text, enum category category)
{
    struct profile_function function = {
        .name = profile_string(profile, text), .module = NO_INDEX, .category = category, .is_label = true};
    return profile_intern_function(profile, &function);
}

static void name_outside_modules(struct symbolicator *symbolicator, const struct location *location,
                                 struct profile_frame *frame)
{
    bool is_jit_code = location->kind == LOCATION_ANONYMOUS;
    if (is_jit_code && jit_set_lost_names(symbolicator->jit, location->owner)) {
        frame->function = label_function(symbolicator->profile, "[JIT name lost]", CATEGORY_JIT);
        return;
    }
    frame->address = location->address;
    frame->function = unnamed_function(symbolicator, NO_INDEX, location->address,
                                       is_jit_code ? CATEGORY_JIT : CATEGORY_OTHER);
}

/* The frame's function is NO_INDEX when memory runs out. */
static struct profile_frame name_location(struct symbolicator *symbolicator, const struct location *location)
{
    struct profile_frame frame = {.address = NO_ADDRESS, .function = NO_INDEX, .symbol = NO_INDEX};
    switch (location->kind) {
    case LOCATION_MODULE:
        name_in_module(symbolicator, location, &frame);
        break;
    case LOCATION_JIT:
    case LOCATION_JIT_GUESS:
        name_jit_code(symbolicator, location, &frame);
        break;
    case LOCATION_ANONYMOUS:
    case LOCATION_UNMAPPED:
        name_outside_modules(symbolicator, location, &frame);
        break;
    case LOCATION_BLOCKED:
        frame.function = label_function(symbolicator->profile, "[off-cpu]", CATEGORY_BLOCKED);
        break;
    case LOCATION_CUT:
        frame.function = label_function(symbolicator->profile, "[truncated]", CATEGORY_OTHER);
        break;
    }
    return frame;
}

static bool add_frame_of(struct symbolicator *symbolicator, const struct location *location)
{
    if (location->hits == 0)
        return vector_push(&symbolicator->location_frames, NO_INDEX);
    struct profile_frame frame = name_location(symbolicator, location);
    if (frame.function == NO_INDEX)
        return false;
    const struct profile_function *function = &symbolicator->profile->functions.items[frame.function];
    struct report *report = symbolicator->modules->report;
    if (location->kind == LOCATION_CUT) {
        report->truncated_stacks += location->hits;
    } else if (function->category != CATEGORY_KERNEL && location->kind != LOCATION_BLOCKED) {
        report->frames += location->hits;
        report->resolved_frames += function->is_unnamed || function->is_label ? 0 : location->hits;
    }
    if (symbolicator->options->is_script_only && !function->is_script && !function->is_label)
        return vector_push(&symbolicator->location_frames, NO_INDEX);
    uint32_t row = profile_intern_frame(symbolicator->profile, &frame);
    return row != NO_INDEX && vector_push(&symbolicator->location_frames, row);
}

static uint32_t row_of_stack(const struct symbolicator *symbolicator, uint32_t stack)
{
    return stack == NO_INDEX ? NO_INDEX : symbolicator->stack_rows.items[stack];
}

static bool rebuild_stacks(struct symbolicator *symbolicator)
{
    struct profile *profile = symbolicator->profile;
    for (uint32_t i = 0; i < symbolicator->raw->stacks.count; i++) {
        const struct raw_stack *stack = &symbolicator->raw->stacks.items[i];
        uint32_t frame = symbolicator->location_frames.items[stack->location];
        uint32_t row = row_of_stack(symbolicator, stack->parent);
        if (frame != NO_INDEX) {
            row = profile_intern_stack(profile, row, frame);
            if (row == NO_INDEX)
                return false;
        }
        if (!vector_push(&symbolicator->stack_rows, row))
            return false;
    }
    for (uint32_t i = 0; i < profile->samples.count; i++)
        profile->samples.items[i].stack = row_of_stack(symbolicator, profile->samples.items[i].stack);
    return true;
}

int symbolicate(const struct raw_stacks *raw, struct module_table *modules, const struct jit_set *jit,
                const struct options *options, struct profile *profile, struct error *err)
{
    struct symbolicator symbolicator = {
        .raw = raw, .modules = modules, .jit = jit, .options = options, .profile = profile};
    bool ok = load_modules(&symbolicator);
    for (uint32_t i = 0; ok && i < raw->locations.count; i++)
        ok = add_frame_of(&symbolicator, &raw->locations.items[i]);
    ok = ok && rebuild_stacks(&symbolicator);
    arena_free(&symbolicator.scratch);
    jit_line_cache_free(&symbolicator.jit_lines);
    vector_free(&symbolicator.used_modules);
    index_map_free(&symbolicator.module_rows);
    vector_free(&symbolicator.symbol_functions);
    vector_free(&symbolicator.location_frames);
    vector_free(&symbolicator.stack_rows);
    return ok ? 0 : error_memory(err);
}
