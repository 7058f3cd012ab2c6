/* Makes the profile's modules, functions and frames from the answers of the naming step. */
#include "libsym/resolve/frames.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "formats/base/text.h"
#include "libsym/native/demangle.h"

bool native_frames_add_module(struct frame_maker *maker, uint32_t index)
{
    struct profile *profile = maker->profile;
    const struct binary *binary = modules_binary(&maker->session->modules, index);
    const struct module *module = &maker->session->modules.modules.items[index];
    const char *id =
        text_hex(&maker->scratch, build_id_bytes(binary ? &binary->build_id : &module->identity.build_id));
    if (!id)
        return false;
    struct profile_module row = {profile_string(profile, module->name), profile_string(profile, module->path),
                                 profile_string(profile, id),
                                 !binary && module->identity.mapped_size &&
                                     module->identity.kind == MODULE_FILE,
                                 .lacks_debug_file = binary && !binary_has_debug_file(binary)};
    return index_map_put(&maker->row_of_module, index, 0, profile->modules.count) &&
           vector_push(&profile->modules, row);
}

uint32_t resolve_unnamed_function(struct profile *profile, uint32_t module, uint64_t address,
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

/* `function` gives the module and the category. `source` may be NULL. */
static uint32_t intern_function(struct frame_maker *maker, struct profile_function function,
                                struct bytes name, const struct source_frame *source)
{
    struct profile *profile = maker->profile;
    const char *demangled = demangle_name(&maker->scratch, name, DEMANGLE_FULL);
    function.name = string_intern(&profile->strings, demangled ? bytes_of_string(demangled) : name);
    function.spelling =
        profile_optional_string(profile, demangle_name(&maker->scratch, name, DEMANGLE_NAME_ONLY));
    profile->strings.out_of_memory |= maker->scratch.out_of_memory;
    function.has_arguments = !demangled && text_has_argument_list(name);
    if (source) {
        function.file =
            profile_optional_string(profile, source->function_file ? source->function_file : source->file);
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
static bool name_by_symbol(struct frame_maker *maker, const struct symbol *symbol,
                           const struct source_frame *source, struct profile_function function,
                           struct profile_frame *frame)
{
    struct profile *profile = maker->profile;
    struct profile_symbol row = {.address = symbol->address, .size = symbol->size, .module = function.module};
    frame->symbol = profile_intern_symbol(profile, &row);
    if (frame->symbol == NO_INDEX)
        return false;
    if (frame->symbol == maker->symbol_functions.count) {
        uint32_t added = intern_function(maker, function, outermost_name(symbol, source), source);
        if (added == NO_INDEX || !vector_push(&maker->symbol_functions, added))
            return false;
        profile->symbols.items[frame->symbol].name = profile->functions.items[added].name;
    }
    frame->function = maker->symbol_functions.items[frame->symbol];
    return true;
}

static uint32_t function_of_source(struct frame_maker *maker, struct profile_function function,
                                   const struct source_frame *source)
{
    uint64_t key = pair_key(profile_string(maker->profile, source->function),
                            profile_optional_string(maker->profile, source->function_file));
    uint32_t index = index_map_get(&maker->inlined_functions, key, function.module);
    if (index != NO_INDEX)
        return index;
    index = intern_function(maker, function, bytes_of_string(source->function), source);
    return index != NO_INDEX && index_map_put(&maker->inlined_functions, key, function.module, index)
               ? index
               : NO_INDEX;
}

static bool push_frame(struct frame_maker *maker, struct profile_frame frame,
                       const struct source_frame *source)
{
    frame.line = source ? source->line : 0;
    frame.file = source ? profile_optional_string(maker->profile, source->file) : EMPTY_STRING;
    return frames_push(maker, frame);
}

bool native_frames_push(struct frame_maker *maker, const struct location *location, struct address_name name)
{
    struct profile_function function = {
        .module = index_map_get(&maker->row_of_module, location->owner, 0),
        .category = module_is_kernel(&maker->session->modules.modules.items[location->owner])
                        ? CATEGORY_KERNEL
                        : CATEGORY_NATIVE,
    };
    struct source_stack sources = name.sources;
    const struct source_frame *outermost = sources.count ? &sources.frames[sources.count - 1] : NULL;
    struct profile_frame frame = {.address = location->address, .function = NO_INDEX, .symbol = NO_INDEX};
    if (name.symbol)
        name_by_symbol(maker, name.symbol, outermost, function, &frame);
    else if (outermost && outermost->function)
        frame.function = function_of_source(maker, function, outermost);
    else
        frame.function =
            resolve_unnamed_function(maker->profile, function.module, location->address, function.category);
    bool ok = push_frame(maker, frame, outermost);
    for (uint32_t depth = 1; ok && depth < sources.count; depth++) {
        const struct source_frame *inlined = outermost - depth;
        if (!inlined->function)
            continue;
        frame.inline_depth++;
        frame.function = function_of_source(maker, function, inlined);
        ok = push_frame(maker, frame, inlined);
    }
    return ok;
}
