/* Asks the naming step about each location, and makes the profile's rows from its answers. */
#include "libsym/resolve/native_frames.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "formats/base/text.h"
#include "libsym/native/demangle.h"

struct module_work {
    uint32_t module;
};

/* No call precedes the address that a signal handler returns to, so it was stepped back too far. */
static uint64_t address_to_name(const struct location *location)
{
    return location->address + (location->rule && unwind_rule_is_signal_frame(location->rule));
}

static uint32_t add_module(struct native_namer *namer, uint32_t index)
{
    struct profile *profile = namer->profile;
    const struct binary *binary = modules_binary(namer->modules, index);
    const struct module *module = &namer->modules->modules.items[index];
    const char *id =
        text_hex(&namer->scratch, build_id_bytes(binary ? &binary->build_id : &module->identity.build_id));
    if (!id)
        return NO_INDEX;
    struct profile_module row = {profile_string(profile, module->name), profile_string(profile, module->path),
                                 profile_string(profile, id),
                                 !binary && module->identity.mapped_size &&
                                     module->identity.kind == MODULE_FILE,
                                 .lacks_debug_file = binary && !binary_has_debug_file(binary)};
    bool ok = index_map_put(&namer->row_of_module, index, 0, profile->modules.count) &&
              vector_push(&profile->modules, row) &&
              vector_push(&namer->work, (struct module_work){.module = index});
    return ok ? profile->modules.count - 1 : NO_INDEX;
}

static bool add_query(struct native_namer *namer, uint32_t index)
{
    const struct location *location = &namer->raw->locations.items[index];
    namer->query_of_location[index] = namer->naming.questions.count;
    naming_ask(&namer->naming, location->owner, address_to_name(location));
    return index_map_get(&namer->row_of_module, location->owner, 0) != NO_INDEX ||
           add_module(namer, location->owner) != NO_INDEX;
}

bool native_namer_start_loading(struct native_namer *namer)
{
    const struct options *options = namer->options;
    namer->naming = (struct naming){.modules = namer->modules,
                                    .jobs = options->jobs,
                                    .skips_sources = options->native.skips_dwarf || options->is_script_only};
    namer->query_of_location = calloc((size_t)namer->raw->locations.count + 1, sizeof(uint32_t));
    bool ok = namer->query_of_location != NULL;
    for (uint32_t i = 0; ok && i < namer->raw->locations.count; i++) {
        const struct location *location = &namer->raw->locations.items[i];
        ok = location->kind != LOCATION_MODULE || location->hits == 0 || add_query(namer, i);
    }
    if (ok)
        naming_start(&namer->naming);
    return ok;
}

bool native_namer_finish_loading(struct native_namer *namer)
{
    bool ok = naming_finish(&namer->naming);
    for (uint32_t i = 0; ok && i < namer->work.count; i++)
        modules_warn(namer->modules, namer->work.items[i].module);
    return ok;
}

const struct symbol *native_namer_symbol(const struct native_namer *namer, const struct location *location)
{
    uint32_t question = namer->query_of_location[location - namer->raw->locations.items];
    return naming_answer(&namer->naming, question).symbol;
}

uint32_t native_unnamed_function(struct profile *profile, uint32_t module, uint64_t address,
                                 enum category category)
{
    const char *module_name =
        module == NO_INDEX ? "" : profile_text(profile, profile->modules.items[module].name);
    char name[NAME_MAX + sizeof "+0x0123456789abcdef"];
    snprintf(name, sizeof name, "%.*s%s0x%" PRIx64, NAME_MAX, module_name, *module_name ? "+" : "", address);
    struct profile_function function = {
        .name = profile_string(profile, name), .module = module, .category = category, .is_unnamed = true};
    return profile_intern_function(profile, &function);
}

static uint32_t optional_string(struct profile *profile, const char *text)
{
    return text ? profile_string(profile, text) : EMPTY_STRING;
}

/* `function` gives the module and the category. `source` may be NULL. */
static uint32_t intern_function(struct native_namer *namer, struct profile_function function,
                                struct bytes name, const struct source_frame *source)
{
    struct profile *profile = namer->profile;
    const char *demangled = demangle_name(&namer->scratch, name, DEMANGLE_FULL);
    function.name = string_intern(&profile->strings, demangled ? bytes_of_string(demangled) : name);
    function.spelling = optional_string(profile, demangle_name(&namer->scratch, name, DEMANGLE_NAME_ONLY));
    profile->strings.out_of_memory |= namer->scratch.out_of_memory;
    function.has_arguments = !demangled && text_has_argument_list(name);
    if (source) {
        function.file =
            optional_string(profile, source->function_file ? source->function_file : source->file);
        function.line = source->function_line;
    }
    return profile_intern_function(profile, &function);
}

/* The symbol has the better alias, but the compiler's copies and pieces, such as f.cold, are all f. */
static struct bytes outermost_name(const struct symbol *symbol, const struct source_frame *source)
{
    if (!source || !source->function || !bytes_start_with(symbol->name, source->function))
        return symbol->name;
    struct bytes whole = bytes_of_string(source->function);
    return bytes_start_with(bytes_from(symbol->name, whole.size), ".") ? whole : symbol->name;
}

/* Adds the symbol and its function the first time, so that a name is demangled once. */
static bool name_by_symbol(struct native_namer *namer, const struct symbol *symbol,
                           const struct source_frame *source, struct profile_function function,
                           struct profile_frame *frame)
{
    struct profile *profile = namer->profile;
    struct profile_symbol row = {.address = symbol->address, .size = symbol->size, .module = function.module};
    frame->symbol = profile_intern_symbol(profile, &row);
    if (frame->symbol == NO_INDEX)
        return false;
    if (frame->symbol == namer->symbol_functions.count) {
        uint32_t added = intern_function(namer, function, outermost_name(symbol, source), source);
        if (added == NO_INDEX || !vector_push(&namer->symbol_functions, added))
            return false;
        profile->symbols.items[frame->symbol].name = profile->functions.items[added].name;
    }
    frame->function = namer->symbol_functions.items[frame->symbol];
    return true;
}

static uint32_t function_of_source(struct native_namer *namer, struct profile_function function,
                                   const struct source_frame *source)
{
    uint64_t key = pair_key(profile_string(namer->profile, source->function),
                            optional_string(namer->profile, source->function_file));
    uint32_t index = index_map_get(&namer->inlined_functions, key, function.module);
    if (index != NO_INDEX)
        return index;
    index = intern_function(namer, function, bytes_of_string(source->function), source);
    return index != NO_INDEX && index_map_put(&namer->inlined_functions, key, function.module, index)
               ? index
               : NO_INDEX;
}

static bool push_frame(struct native_namer *namer, struct profile_frame frame,
                       const struct source_frame *source, frame_list *frames)
{
    frame.line = source ? source->line : 0;
    frame.file = source ? optional_string(namer->profile, source->file) : EMPTY_STRING;
    return frame.function != NO_INDEX && vector_push(frames, frame);
}

bool native_namer_name(struct native_namer *namer, uint32_t index, frame_list *frames)
{
    const struct location *location = &namer->raw->locations.items[index];
    struct profile_function function = {
        .module = index_map_get(&namer->row_of_module, location->owner, 0),
        .category = module_is_kernel(&namer->modules->modules.items[location->owner]) ? CATEGORY_KERNEL
                                                                                      : CATEGORY_NATIVE,
    };
    struct address_name name = naming_answer(&namer->naming, namer->query_of_location[index]);
    struct source_stack sources = name.sources;
    const struct source_frame *outermost = sources.count ? &sources.frames[sources.count - 1] : NULL;
    const struct symbol *symbol = name.symbol;
    struct profile_frame frame = {.address = location->address, .function = NO_INDEX, .symbol = NO_INDEX};
    if (symbol)
        name_by_symbol(namer, symbol, outermost, function, &frame);
    else if (outermost && outermost->function)
        frame.function = function_of_source(namer, function, outermost);
    else
        frame.function =
            native_unnamed_function(namer->profile, function.module, location->address, function.category);
    bool ok = push_frame(namer, frame, outermost, frames);
    for (uint32_t depth = 1; ok && depth < sources.count; depth++) {
        const struct source_frame *inlined = outermost - depth;
        if (!inlined->function)
            continue;
        frame.inline_depth++;
        frame.function = function_of_source(namer, function, inlined);
        ok = push_frame(namer, frame, inlined, frames);
    }
    return ok;
}

void native_namer_free(struct native_namer *namer)
{
    naming_free(&namer->naming);
    vector_free(&namer->work);
    arena_free(&namer->scratch);
    index_map_free(&namer->row_of_module);
    free(namer->query_of_location);
    vector_free(&namer->symbol_functions);
    index_map_free(&namer->inlined_functions);
}
