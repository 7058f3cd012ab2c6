/* Turns what the naming step and JIT files say into the answers of sym.h, and keeps those of one look-up. */
#include <inttypes.h>

#include "formats/base/sort.h"
#include "libsym/api/results.h"
#include "libsym/native/breakpad.h"
#include "libsym/native/demangle.h"
#include "libsym/native/symbol_cache.h"
#include "libsym/resolve/jit_names.h"

sym_results *results_new(size_t count, uint32_t flags, struct sym_error *error)
{
    if (flags & ~(uint32_t)(SYM_DEMANGLE | SYM_RELATIVE)) {
        api_publish_message(error, "the flags ask for something that this libsym does not know");
        return NULL;
    }
    if (count >= NO_INDEX) {
        api_publish_message(error, "too many addresses for one look-up");
        return NULL;
    }
    sym_results *results = calloc(1, sizeof *results);
    if (results)
        *results =
            (sym_results){.rows = calloc(count + 1, sizeof(struct result)), .count = count, .flags = flags};
    return results_finish(results, results && results->rows, error);
}

sym_results *results_finish(sym_results *results, bool is_complete, struct sym_error *error)
{
    if (is_complete)
        return results;
    sym_results_free(results);
    api_publish_memory_error(error);
    return NULL;
}

static bool add_frames(sym_results *results, struct result *row, size_t count)
{
    row->frames = arena_allocate(&results->arena, count * sizeof *row->frames);
    row->answer.frame_count = count;
    return row->frames != NULL;
}

/* `name` must stay in place while the results are being filled. */
static bool name_frame_by(sym_results *results, struct sym_frame *frame, struct bytes name, bool is_jit)
{
    if (name.size == 0)
        return true;
    uint32_t index = index_map_get(&results->name_by_source, (uintptr_t)name.data, (uint32_t)name.size);
    if (index != NO_INDEX) {
        frame->function = results->names.items[index];
        return true;
    }
    if (results->flags & SYM_DEMANGLE)
        frame->function = is_jit ? jit_names_demangle(&results->arena, name)
                                 : demangle_name(&results->arena, name, DEMANGLE_FULL);
    if (!frame->function)
        frame->function = arena_copy(&results->arena, name);
    return !results->arena.out_of_memory &&
           index_map_put(&results->name_by_source, (uintptr_t)name.data, (uint32_t)name.size,
                         results->names.count) &&
           vector_push(&results->names, frame->function);
}

static bool name_frame(sym_results *results, struct sym_frame *frame, struct bytes name)
{
    return name_frame_by(results, frame, name, false);
}

/* It goes by sizes in memory, since a debug file's segments have none on disk. */
static bool may_be_code(const struct binary *binary, uint64_t address)
{
    const struct elf_file *elf = &binary->elf;
    for (uint32_t i = 0; i < elf->segments.count; i++) {
        const struct elf_segment *segment = &elf->segments.items[i];
        if (segment->is_executable &&
            address + binary->base_address - segment->address < segment->memory_size)
            return true;
    }
    return elf->segments.count == 0;
}

/* The outermost function is called what its symbol is, and has its file if DWARF gives none, as in
 * llvm-symbolizer. */
static bool fill_frames(sym_results *results, struct result *row, struct source_stack stack,
                        const struct symbol *symbol)
{
    if (!add_frames(results, row, stack.count ? stack.count : 1))
        return false;
    for (uint32_t depth = 0; depth < stack.count; depth++) {
        const struct source_frame *source = &stack.frames[depth];
        struct sym_frame *frame = &row->frames[depth];
        *frame = (struct sym_frame){NULL,
                                    source->file,
                                    source->line,
                                    source->column,
                                    source->discriminator,
                                    source->function_file,
                                    source->function_line};
        bool has_own_name = source->function && (!symbol || depth + 1 < stack.count);
        if (has_own_name && !name_frame(results, frame, bytes_of_string(source->function)))
            return false;
    }
    struct sym_frame *outermost = &row->frames[row->answer.frame_count - 1];
    if (symbol && !outermost->file)
        outermost->file = symbol->file;
    return !symbol || name_frame(results, outermost, symbol->name);
}

static bool answer_native(sym_results *results, struct result *row, struct address_name name)
{
    const struct symbol *symbol = name.symbol;
    if (symbol && symbol->name.size == 0)
        symbol = NULL;
    row->answer = (struct sym_answer){.module = row->asked, .status = SYM_NO_SYMBOL};
    if (symbol) {
        row->answer.function_offset = name.address - symbol->address;
        row->answer.function_size = symbol->size;
    } else if (!may_be_code(&row->asked->binary, name.address)) {
        row->answer.status = SYM_OUTSIDE_CODE;
        return true;
    } else if (name.sources.count == 0) {
        return true;
    }
    if (!fill_frames(results, row, name.sources, symbol))
        return false;
    if (row->frames[row->answer.frame_count - 1].function)
        row->answer.status = SYM_FOUND;
    return true;
}

static void warn_of_sources(sym_module *module)
{
    symbol_cache_tell(&module->binary, module->path, module->report);
    if (!module->has_warned_of_breakpad)
        module->has_warned_of_breakpad = breakpad_warn(&module->binary, module->path, module->report);
    const char *problem = module->binary.sources_problem;
    if (!problem || module->has_warned_of_dwarf)
        return;
    module->has_warned_of_dwarf = true;
    report_warn(module->report, WARNING_DWARF_INCOMPLETE, "%s: %s", module->path, problem);
}

bool results_take_names(sym_results *results, struct naming *naming, const struct asked_row *order)
{
    bool ok = naming_finish(naming);
    const sym_module *last = NULL;
    for (uint32_t i = 0, question = 0; ok && i < results->count; i++) {
        struct result *row = &results->rows[order ? order[i].row : i];
        if (row->asked && row->asked != last)
            warn_of_sources(row->asked);
        last = row->asked;
        ok = !row->asked || answer_native(results, row, naming_answer(naming, question++));
    }
    arena_adopt(&results->arena, &naming->arena);
    naming_free(naming);
    return ok;
}

struct jit_match results_match_jit(const sym_module *module, uint64_t address, const uint64_t *time)
{
    struct moment moment = moment_at(time ? *time : 0);
    struct jit_match match = {.status = SYM_FOUND};
    match.span = jit_file_find(&module->jit, address, time ? &moment : NULL, &match.is_ambiguous);
    bool unused;
    if (!match.span)
        match.status = jit_file_find(&module->jit, address, NULL, &unused) ? SYM_NOT_LOADED : SYM_NO_SYMBOL;
    return match;
}

static void warn_of_reuse(sym_module *module, uint64_t address)
{
    if (module->has_warned_of_reuse)
        return;
    module->has_warned_of_reuse = true;
    report_warn(module->report, WARNING_JIT_ADDRESS_AMBIGUOUS,
                "%s: addresses such as 0x%" PRIx64 " held several functions, and are given the last",
                module->path, address);
}

static bool add_jit_source(sym_module *module, const struct jit_code *code, uint64_t offset,
                           struct sym_frame *frame)
{
    struct string_table *strings = &module->jit_strings;
    struct profile_function function;
    struct profile_frame place = {0};
    jit_describe(strings, NULL, code, &function, &place);
    if (!jit_add_line(&module->jit_lines, strings, code, offset, &function, &place))
        return false;
    frame->file = function.file == EMPTY_STRING ? NULL : string_text(strings, function.file);
    frame->line = place.line;
    return !strings->out_of_memory;
}

bool results_take_jit(sym_results *results, struct result *row, sym_module *module, uint64_t address,
                      struct jit_match match)
{
    row->answer = (struct sym_answer){.module = module, .status = match.status};
    if (!match.span)
        return true;
    const struct jit_code *code = &module->jit.codes.items[match.span->value];
    row->answer.function_offset = address - code->address;
    row->answer.function_size = code->size;
    if (code->name.size == 0)
        row->answer.status = SYM_NO_SYMBOL;
    if (match.is_ambiguous) {
        row->answer.flags |= SYM_AMBIGUOUS;
        warn_of_reuse(module, address);
    }
    return add_frames(results, row, 1) && name_frame_by(results, row->frames, code->name, true) &&
           add_jit_source(module, code, address - code->address, row->frames);
}

static bool look_up_jit(sym_results *results, sym_module *module, const uint64_t *addresses)
{
    for (size_t i = 0; i < results->count; i++) {
        struct jit_match match = results_match_jit(module, addresses[i], NULL);
        if (!results_take_jit(results, &results->rows[i], module, addresses[i], match))
            return false;
    }
    return true;
}

/* In order of address, each look-up finds in the processor's cache what the one before it read. */
static bool look_up_native(sym_results *results, sym_module *module, const uint64_t *addresses)
{
    uint64_t base = results->flags & SYM_RELATIVE ? 0 : module->binary.base_address;
    struct asked_row *order = calloc(results->count + 1, sizeof *order);
    for (uint32_t i = 0; order && i < results->count; i++) {
        results->rows[i].asked = module;
        order[i] = (struct asked_row){addresses[i] - base, i};
    }
    bool is_sorted = order && sort_by_key(order, results->count, sizeof *order);
    struct naming naming = {.modules = &module->alone};
    for (size_t i = 0; is_sorted && i < results->count; i++)
        naming_ask(&naming, 0, order[i].address);
    bool ok = is_sorted && results_take_names(results, &naming, order);
    free(order);
    return ok;
}

sym_results *sym_module_lookup(sym_module *module, const uint64_t *addresses, size_t count, uint32_t flags,
                               struct sym_error *error)
{
    if (module_is_jit(module) && flags & SYM_RELATIVE) {
        struct error err;
        error_usage(&err, "%s: JIT code has no image base for addresses to be relative to", module->path);
        api_publish_error(error, &err);
        return NULL;
    }
    sym_results *results = results_new(count, flags, error);
    if (!results)
        return NULL;
    bool ok = module_is_jit(module) ? look_up_jit(results, module, addresses)
                                    : look_up_native(results, module, addresses);
    return results_finish(results, ok, error);
}

const struct sym_answer *sym_results_answer(const sym_results *results, size_t index)
{
    return index < results->count ? &results->rows[index].answer : NULL;
}

const struct sym_frame *sym_results_frame(const sym_results *results, size_t index, size_t depth)
{
    if (index >= results->count || depth >= results->rows[index].answer.frame_count)
        return NULL;
    return &results->rows[index].frames[depth];
}

void sym_results_free(sym_results *results)
{
    if (!results)
        return;
    free(results->rows);
    arena_free(&results->arena);
    vector_free(&results->names);
    index_map_free(&results->name_by_source);
    free(results);
}

const char *sym_status_name(uint32_t status)
{
    static const char *const names[] = {
        [SYM_FOUND] = "found",           [SYM_NO_SYMBOL] = "no-symbol", [SYM_OUTSIDE_CODE] = "outside-code",
        [SYM_NOT_LOADED] = "not-loaded", [SYM_UNMAPPED] = "unmapped",
    };
    return status < COUNT_OF(names) ? names[status] : "unknown";
}
