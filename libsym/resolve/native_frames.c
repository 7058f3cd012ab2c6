/* Makes the profile's modules, functions and frames from the answers of the naming step. */
#include "libsym/resolve/frames.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "formats/base/text.h"
#include "libsym/native/clones.h"
#include "libsym/native/demangle.h"
#include "libsym/native/respell.h"
#include "libsym/resolve/namesakes.h"

#define GLIBC_INTERNAL_PREFIX "__GI_"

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
                                 .has_file_offsets = !binary && module->identity.mapped_size &&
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

void resolve_spell_function(struct string_table *strings, struct bytes name,
                            struct profile_function *function)
{
    struct arena scratch = {0};
    const char *demangled = demangle_name(&scratch, name, DEMANGLE_FULL);
    const char *name_only = demangle_name(&scratch, name, DEMANGLE_NAME_ONLY);
    struct bytes spelling = name_only ? bytes_of_string(name_only) : respell_name_only(name);
    function->name = string_intern(strings, demangled ? bytes_of_string(demangled) : name);
    function->spelling = spelling.size ? string_intern(strings, spelling) : EMPTY_STRING;
    function->has_arguments = !demangled && !spelling.size && text_has_argument_list(name);
    strings->out_of_memory |= scratch.out_of_memory;
    arena_free(&scratch);
}

/* `function` gives the module and the category. `source` may be NULL. */
static uint32_t intern_function(struct frame_maker *maker, struct profile_function function,
                                struct bytes name, const struct source_frame *source)
{
    struct profile *profile = maker->profile;
    resolve_spell_function(&profile->strings, name, &function);
    if (source) {
        function.file =
            profile_optional_string(profile, source->function_file ? source->function_file : source->file);
        function.line = source->function_line;
    }
    return profile_intern_function(profile, &function);
}

static struct profile_function function_in(const struct frame_maker *maker, uint32_t module)
{
    return (struct profile_function){
        .module = index_map_get(&maker->row_of_module, module, 0),
        .category = module_is_kernel(&maker->session->modules.modules.items[module]) ? CATEGORY_KERNEL
                                                                                     : CATEGORY_NATIVE,
    };
}

static const struct source_frame *outermost_of(struct source_stack sources)
{
    return sources.count ? &sources.frames[sources.count - 1] : NULL;
}

static uint32_t intern_symbol(struct frame_maker *maker, uint32_t module, const struct symbol *symbol)
{
    struct profile_symbol row = {symbol->address, symbol->size, .module = function_in(maker, module).module};
    return profile_intern_symbol(maker->profile, &row);
}

/* Gives its function to the first of the profile's symbols that has none. */
static bool name_next_symbol(struct frame_maker *maker, uint32_t function)
{
    if (function == NO_INDEX)
        return false;
    struct profile *profile = maker->profile;
    profile->symbols.items[maker->symbol_functions.count].name = profile->functions.items[function].name;
    return vector_push(&maker->symbol_functions, function);
}

/* Lets the inlined copies of a function without a linkage name share the name of its symbol. The names must
 * start alike, since a linker may have folded two functions into one. */
static bool note_outlined(struct frame_maker *maker, struct sampled_symbol sampled, uint32_t index)
{
    const char *declared = sampled.source ? sampled.source->function : NULL;
    if (!declared || !bytes_start_with(sampled.symbol->name, "_Z") || text_starts_with(declared, "_Z"))
        return true;
    const struct profile_function *function = &maker->profile->functions.items[index];
    size_t length = strcspn(declared, "<{");
    while (length && declared[length - 1] == ':')
        length--;
    uint64_t key = pair_key(profile_string(maker->profile, declared), sampled.source->function_line);
    return strncmp(profile_text(maker->profile, function->spelling), declared, length) != 0 ||
           index_map_put(&maker->outlined_functions, key, function->module, index);
}

static bool add_function_of_symbol(struct frame_maker *maker, struct namesakes *namesakes,
                                   struct sampled_symbol sampled)
{
    struct bytes name = namesakes_name(namesakes, &maker->session->modules, sampled);
    struct profile_function function = function_in(maker, sampled.module);
    if (!sampled.source)
        function.file = profile_optional_string(maker->profile, namesakes_file(namesakes, sampled, name));
    uint32_t index = intern_function(maker, function, name, sampled.source);
    return name_next_symbol(maker, index) && note_outlined(maker, sampled, index);
}

bool native_frames_add_symbols(struct frame_maker *maker)
{
    struct module_table *modules = &maker->session->modules;
    struct namesakes namesakes = {0};
    VECTOR(struct sampled_symbol) symbols = {0}; /* beside the profile's */
    bool ok = true;
    for (uint32_t i = 0; ok && i < maker->naming.questions.count; i++) {
        struct address_name name = naming_answer(&maker->naming, i);
        if (!name.symbol || modules->modules.items[name.module].identity.is_injected)
            continue;
        struct sampled_symbol sampled = {name.module, name.symbol, outermost_of(name.sources)};
        uint32_t row = intern_symbol(maker, name.module, name.symbol);
        if (row < symbols.count)
            continue;
        namesakes_note(&namesakes, sampled, namesakes_name(&namesakes, modules, sampled));
        ok = row != NO_INDEX && vector_push(&symbols, sampled);
    }
    for (uint32_t i = 0; ok && i < symbols.count; i++)
        ok = add_function_of_symbol(maker, &namesakes, symbols.items[i]);
    ok = ok && !namesakes.out_of_memory && !namesakes.strings.out_of_memory;
    namesakes_free(&namesakes);
    vector_free(&symbols);
    return ok;
}

static uint32_t add_function_of_source(struct frame_maker *maker, struct profile_function function,
                                       const struct source_frame *source)
{
    struct bytes name = bytes_of_string(source->function);
    if (bytes_start_with(name, GLIBC_INTERNAL_PREFIX))
        name = bytes_from(name, strlen(GLIBC_INTERNAL_PREFIX));
    return intern_function(maker, function, clones_may_be_go(name) ? name : clones_original(name), source);
}

static uint32_t function_of_source(struct frame_maker *maker, struct profile_function function,
                                   const struct source_frame *source)
{
    uint32_t name = profile_string(maker->profile, source->function);
    uint32_t file = profile_optional_string(maker->profile, source->function_file);
    uint32_t index =
        index_map_get(&maker->outlined_functions, pair_key(name, source->function_line), function.module);
    if (index != NO_INDEX && maker->profile->functions.items[index].file == file)
        return index;
    index = index_map_get(&maker->inlined_functions, pair_key(name, file), function.module);
    if (index != NO_INDEX)
        return index;
    index = add_function_of_source(maker, function, source);
    return index != NO_INDEX &&
                   index_map_put(&maker->inlined_functions, pair_key(name, file), function.module, index)
               ? index
               : NO_INDEX;
}

/* Bounds that start in a symbol are of no use: the code past that symbol's end is another function's. */
static bool find_bounds(struct frame_maker *maker, struct address_name name, struct symbol *bounds)
{
    struct module_table *modules = &maker->session->modules;
    struct binary *binary = modules_binary(modules, name.module);
    bool is_found = binary && binary_function_bounds(binary, name.address, &bounds->address, &bounds->size);
    maker->profile->strings.out_of_memory |= binary && binary->names.out_of_memory;
    return is_found && !modules_symbol_at(modules, name.module, bounds->address);
}

/* Leaves the frame's function NO_INDEX when memory runs out. */
static void name_outermost(struct frame_maker *maker, struct address_name name, struct profile_frame *frame)
{
    struct profile *profile = maker->profile;
    struct profile_function function = function_in(maker, name.module);
    const struct source_frame *source = outermost_of(name.sources);
    struct symbol bounds;
    if (name.symbol) {
        frame->symbol = intern_symbol(maker, name.module, name.symbol);
    } else if (source && source->function) {
        frame->function = function_of_source(maker, function, source);
    } else if (find_bounds(maker, name, &bounds)) {
        frame->symbol = intern_symbol(maker, name.module, &bounds);
        if (frame->symbol == maker->symbol_functions.count)
            name_next_symbol(
                maker, resolve_unnamed_function(profile, function.module, bounds.address, function.category));
    } else {
        frame->function =
            resolve_unnamed_function(profile, function.module, frame->address, function.category);
    }
    if (frame->symbol < maker->symbol_functions.count)
        frame->function = maker->symbol_functions.items[frame->symbol];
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
    struct source_stack sources = name.sources;
    const struct source_frame *outermost = outermost_of(sources);
    struct profile_frame frame = {.address = location->address, .function = NO_INDEX, .symbol = NO_INDEX};
    name_outermost(maker, name, &frame);
    bool ok = push_frame(maker, frame, outermost);
    for (uint32_t depth = 1; ok && depth < sources.count; depth++) {
        const struct source_frame *inlined = outermost - depth;
        if (!inlined->function)
            continue;
        frame.inline_depth++;
        frame.function = function_of_source(maker, function_in(maker, name.module), inlined);
        ok = push_frame(maker, frame, inlined);
    }
    return ok;
}
