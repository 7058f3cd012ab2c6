/* Each module is asked once, for all its addresses, and modules are asked in parallel. */
#include "libsym/resolve/native_frames.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "formats/base/parallel.h"
#include "formats/base/text.h"
#include "libsym/native/demangle.h"

enum {
    UNNAMED_PERCENT_WORTH_A_NOTE = 2,
    /* Of the samples. A short run has a few in the loader or the shell that started it. */
    UNNAMED_PERCENT_WORTH_A_WARNING = 10,
};

struct module_work {
    uint32_t module;
    VECTOR(uint64_t) addresses;
    struct arena arena;
    struct source_stack *sources; /* beside the addresses; NULL without DWARF */
    uint64_t unnamed_frames;
    uint64_t unnamed_samples; /* whose innermost user frame is one of those */
    bool out_of_memory;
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
                                     module->identity.kind == MODULE_FILE};
    bool ok = index_map_put(&namer->row_of_module, index, 0, profile->modules.count) &&
              vector_push(&profile->modules, row) &&
              vector_push(&namer->work, (struct module_work){.module = index});
    return ok ? profile->modules.count - 1 : NO_INDEX;
}

static bool add_query(struct native_namer *namer, uint32_t index)
{
    const struct location *location = &namer->raw->locations.items[index];
    uint32_t row = index_map_get(&namer->row_of_module, location->owner, 0);
    if (row == NO_INDEX)
        row = add_module(namer, location->owner);
    if (row == NO_INDEX)
        return false;
    struct module_work *work = &namer->work.items[row];
    namer->query_of_location[index] = work->addresses.count;
    return vector_push(&work->addresses, address_to_name(location));
}

static void load_module(void *context, size_t row)
{
    struct native_namer *namer = context;
    struct module_work *work = &namer->work.items[row];
    const struct options *options = namer->options;
    const struct module *module = &namer->modules->modules.items[work->module];
    /* The kernel's list may still be loading, and waiting for it would leave a core idle. */
    if (!module_is_kernel(module))
        modules_symbols(namer->modules, work->module);
    struct binary *binary = modules_binary(namer->modules, work->module);
    if (!binary || options->native.skips_dwarf || options->is_script_only || module->identity.is_injected)
        return;
    work->sources = arena_allocate(&work->arena, work->addresses.count * sizeof *work->sources);
    work->out_of_memory =
        !work->sources || !binary_find_sources(binary, work->addresses.items, work->addresses.count,
                                               options->jobs, &work->arena, work->sources);
}

static void *load_modules(void *context)
{
    struct native_namer *namer = context;
    parallel_for(namer->options->jobs, namer->work.count, load_module, namer);
    for (uint32_t i = 0; i < namer->work.count; i++) {
        uint32_t module = namer->work.items[i].module;
        if (module_is_kernel(&namer->modules->modules.items[module]))
            modules_symbols(namer->modules, module);
    }
    return NULL;
}

bool native_namer_start_loading(struct native_namer *namer)
{
    namer->query_of_location = calloc((size_t)namer->raw->locations.count + 1, sizeof(uint32_t));
    bool ok = namer->query_of_location != NULL;
    for (uint32_t i = 0; ok && i < namer->raw->locations.count; i++) {
        const struct location *location = &namer->raw->locations.items[i];
        ok = location->kind != LOCATION_MODULE || location->hits == 0 || add_query(namer, i);
    }
    if (ok && (namer->options->jobs < 2 || !parallel_start(&namer->loader, load_modules, namer)))
        load_modules(namer);
    return ok;
}

bool native_namer_finish_loading(struct native_namer *namer)
{
    parallel_finish(&namer->loader);
    bool ok = true;
    for (uint32_t i = 0; ok && i < namer->work.count; i++) {
        modules_warn(namer->modules, namer->work.items[i].module);
        ok = !namer->work.items[i].out_of_memory;
    }
    return ok;
}

const struct symbol *native_namer_symbol(const struct native_namer *namer, const struct location *location)
{
    const symbol_table *symbols = modules_symbols(namer->modules, location->owner);
    return symbols ? symbol_table_find(symbols, address_to_name(location)) : NULL;
}

uint32_t unnamed_function(struct profile *profile, uint32_t module, uint64_t address, enum category category)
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
    const char *demangled = demangle(&namer->scratch, name, DEMANGLE_FULL);
    function.name = string_intern(&profile->strings, demangled ? bytes_of_string(demangled) : name);
    function.spelling = optional_string(profile, demangle(&namer->scratch, name, DEMANGLE_NAME_ONLY));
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
    struct module_work *work = &namer->work.items[function.module];
    struct source_stack sources =
        work->sources ? work->sources[namer->query_of_location[index]] : (struct source_stack){0};
    const struct source_frame *outermost = sources.count ? &sources.frames[sources.count - 1] : NULL;
    const struct symbol *symbol = native_namer_symbol(namer, location);
    struct profile_frame frame = {.address = location->address, .function = NO_INDEX, .symbol = NO_INDEX};
    if (symbol)
        name_by_symbol(namer, symbol, outermost, function, &frame);
    else if (outermost && outermost->function)
        frame.function = function_of_source(namer, function, outermost);
    else
        frame.function =
            unnamed_function(namer->profile, function.module, location->address, function.category);
    if (!symbol && !(outermost && outermost->function)) {
        work->unnamed_frames += location->hits;
        work->unnamed_samples += location->innermost_hits;
    }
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

void native_namer_explain_gaps(const struct native_namer *namer)
{
    struct report *report = namer->modules->report;
    for (uint32_t i = 0; i < namer->work.count; i++) {
        const struct module_work *work = &namer->work.items[i];
        const struct profile_module *module = &namer->profile->modules.items[i];
        const struct binary *binary = modules_binary(namer->modules, work->module);
        double frames = text_percent(work->unnamed_frames, report->frames);
        double samples = text_percent(work->unnamed_samples, report->samples);
        bool is_hot = samples >= UNNAMED_PERCENT_WORTH_A_WARNING;
        if (!binary || binary_has_debug_file(binary) || (!is_hot && frames < UNNAMED_PERCENT_WORTH_A_NOTE))
            continue;
        const char *text = report_format(
            report, "%s has no symbols for %.0f%% of the %s; give its debug file%s%s with --symbol-dir",
            profile_text(namer->profile, module->path), is_hot ? samples : frames,
            is_hot ? "samples" : "frames", module->build_id ? " of build id " : "",
            profile_text(namer->profile, module->build_id));
        if (is_hot)
            report_warn(report, WARNING_SYMBOLS_MISSING, "%s", text);
        else
            report_note(report, "%s", text);
    }
}

void native_namer_free(struct native_namer *namer)
{
    parallel_finish(&namer->loader);
    for (uint32_t i = 0; i < namer->work.count; i++) {
        vector_free(&namer->work.items[i].addresses);
        arena_free(&namer->work.items[i].arena);
    }
    vector_free(&namer->work);
    arena_free(&namer->scratch);
    index_map_free(&namer->row_of_module);
    free(namer->query_of_location);
    vector_free(&namer->symbol_functions);
    index_map_free(&namer->inlined_functions);
}
