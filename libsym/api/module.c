/* Opens modules, telling their kinds apart by content. */
#include "libsym/api/module.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "formats/base/parallel.h"
#include "formats/base/spool.h"
#include "formats/base/text.h"
#include "formats/breakpad/breakpad.h"
#include "formats/perfmap/perfmap.h"
#include "libsym/native/finder.h"

/* Where the first version of the options ended. */
#define SMALLEST_OPTIONS (offsetof(struct sym_options, symbol_folders) + sizeof(const char *const *))

int api_publish_error(struct sym_error *error, const struct error *err)
{
    if (error)
        snprintf(error->message, sizeof error->message, "%s", err->message);
    errno = err->number;
    return -1;
}

int api_publish_message(struct sym_error *error, const char *message)
{
    struct error err;
    error_usage(&err, "%s", message);
    return api_publish_error(error, &err);
}

int api_publish_memory_error(struct sym_error *error)
{
    struct error err;
    error_memory(&err);
    return api_publish_error(error, &err);
}

static sym_module *new_module(const struct finder *finder, const char *path, unsigned jobs, struct error *err)
{
    sym_module *module = calloc(1, sizeof *module);
    if (module)
        module->path = arena_copy(&module->arena, bytes_of_string(path));
    if (!module || !module->path) {
        free(module);
        error_memory(err);
        return NULL;
    }
    module->id = "";
    module->jobs = MIN(MAX(jobs, 1), MAX_JOBS);
    module->skips_dwarf = finder->options->skips_dwarf;
    module->report = finder->report;
    return module;
}

/* The module's place in memory is its identity. */
uint32_t module_lend(sym_module *module, struct module_table *table)
{
    struct module_identity identity = {.path = bytes_of_string(""), .inode = (uintptr_t)module};
    uint32_t index = modules_intern(table, &identity);
    if (index == NO_INDEX)
        return NO_INDEX;
    struct module *row = &table->modules.items[index];
    row->was_sought = true;
    row->binary = &module->binary;
    row->skips_sources = module->skips_dwarf;
    row->jobs = module->jobs;
    return index;
}

static int complete_binary(sym_module *module, struct finder *finder, struct error *err)
{
    finder_seek_debug_files(finder, &module->binary);
    module->id = text_hex(&module->arena, build_id_bytes(&module->binary.build_id));
    return module->id && module_lend(module, &module->alone) != NO_INDEX ? 0 : error_memory(err);
}

static bool is_jit_file(struct bytes contents)
{
    return jitdump_is_dump(contents) || perfmap_is_map(contents);
}

static bool is_worth_unwrapping(struct bytes start)
{
    return is_jit_file(start) || breakpad_is_symbol_file(start);
}

static int read_jit_file(sym_module *module, struct error *err)
{
    struct jit_file *jit = &module->jit;
    enum wrapping_fault fault = WRAPPING_SOUND;
    if (spool_unwrap(&jit->file, is_worth_unwrapping, &fault, err))
        return -1;
    if (jit->file.bytes.size == 0)
        return error_set(err, "is empty");
    if (breakpad_is_symbol_file(jit->file.bytes))
        return error_set(err, "is a Breakpad symbol file that is compressed or in a pipe; give a plain file");
    if (!is_jit_file(jit->file.bytes))
        return error_set(err, "is not ELF, Mach-O, GSYM, a Breakpad symbol file, a jitdump or a perf map");
    if (fault != WRAPPING_SOUND)
        report_warn(module->report, WARNING_COMPRESSION_DAMAGED, "%s: only its start could be decompressed",
                    module->path);
    jit->path = module->path;
    jit->kind = jitdump_is_dump(jit->file.bytes) ? JIT_DUMP : JIT_MAP;
    if (jit_file_read(jit, JIT_LAYOUT_DETECT, err))
        return -1;
    jit_report_file(module->report, jit, jit->pid);
    return 0;
}

static int check_elf(const struct elf_file *elf, struct image_choice choice, struct error *err)
{
    if (elf->type == ET_REL)
        return error_set(
            err, "is an object file, whose sections have no addresses yet; name what it was linked into");
    enum architecture wanted = architecture_named(choice.architecture);
    if (elf->handle && wanted != ARCHITECTURE_OTHER && wanted != elf->architecture)
        return error_set(err, "is not built for %s", choice.architecture);
    return 0;
}

static int read_file(sym_module *module, struct finder *finder, int descriptor, struct image_choice choice,
                     struct error *err)
{
    if (file_map_descriptor(descriptor, &module->jit.file, err))
        return -1;
    if (!binary_is_recognised(module->jit.file.bytes))
        return read_jit_file(module, err);
    file_unmap(&module->jit.file);
    if (binary_open(&module->binary, descriptor, module->path, choice, err) ||
        check_elf(&module->binary.elf, choice, err))
        return -1;
    return complete_binary(module, finder, err);
}

sym_module *module_open(struct finder *finder, const char *path, struct image_choice choice, unsigned jobs,
                        struct error *err)
{
    struct stat status;
    int descriptor = file_open_regular(path, &status, err);
    if (descriptor < 0) {
        error_in_file(err, path);
        return NULL;
    }
    report_add_found_file(finder->report, &status);
    sym_module *module = new_module(finder, path, jobs, err);
    if (module && (read_file(module, finder, descriptor, choice, err) || report_check(finder->report, err))) {
        error_in_file(err, path);
        sym_module_close(module);
        module = NULL;
    }
    close(descriptor);
    return module;
}

sym_module *module_of_binary(struct finder *finder, struct binary *binary, unsigned jobs, struct error *err)
{
    const char *path = binary->files[BINARY_OWN].path;
    sym_module *module = new_module(finder, path ? path : "", jobs, err);
    if (!module) {
        binary_close(binary);
        return NULL;
    }
    module->binary = *binary;
    *binary = (struct binary){0};
    if (complete_binary(module, finder, err) == 0 && report_check(finder->report, err) == 0)
        return module;
    sym_module_close(module);
    return NULL;
}

/* A newer caller's fields are accepted as long as they ask for nothing. */
static int read_options(const struct sym_options *given, struct sym_options *options, struct error *err)
{
    *options = (struct sym_options){0};
    if (!given)
        return 0;
    if (given->size < SMALLEST_OPTIONS)
        return error_usage(err, "the options' size must be sizeof(struct sym_options)");
    memcpy(options, given, MIN(given->size, sizeof *options));
    bool asks_for_more = (options->flags & ~(uint32_t)(SYM_NO_DWARF | SYM_DEBUGINFOD)) != 0;
    for (size_t i = sizeof *options; i < given->size; i++)
        asks_for_more |= ((const uint8_t *)given)[i] != 0;
    return asks_for_more ? error_usage(err, "the options ask for something that this libsym does not know")
                         : 0;
}

static int convert_options(const struct sym_options *options, struct native_options *native,
                           struct error *err)
{
    native->sysroot = options->sysroot;
    native->uses_debuginfod = (options->flags & SYM_DEBUGINFOD) != 0;
    native->skips_dwarf = (options->flags & SYM_NO_DWARF) != 0;
    for (const char *const *folder = options->symbol_folders; folder && *folder; folder++) {
        if (!vector_push(&native->symbol_folders, *folder))
            return error_memory(err);
    }
    return 0;
}

sym_module *sym_module_open(const char *path, const struct sym_options *options, struct sym_error *error)
{
    struct error err;
    struct sym_options known;
    struct native_options native = {0};
    struct report report = {0};
    struct finder finder = {.options = &native, .report = &report};
    sym_module *module = NULL;
    if (read_options(options, &known, &err) == 0 && convert_options(&known, &native, &err) == 0)
        module = module_open(&finder, path, (struct image_choice){.architecture = known.architecture},
                             known.jobs, &err);
    finder_free(&finder);
    vector_free(&native.symbol_folders);
    if (!module) {
        report_free(&report);
        api_publish_error(error, &err);
        return NULL;
    }
    module->own_report = report;
    module->report = &module->own_report;
    return module;
}

void sym_module_close(sym_module *module)
{
    if (!module)
        return;
    modules_free(&module->alone);
    binary_close(&module->binary);
    jit_line_cache_free(&module->jit_lines);
    string_table_free(&module->jit_strings);
    jit_file_free(&module->jit);
    report_free(&module->own_report);
    arena_free(&module->arena);
    free(module);
}

const char *sym_module_id(const sym_module *module)
{
    return module->id;
}

const char *sym_module_warning(sym_module *module, size_t index, const char **code)
{
    for (enum warning_code kind = 0; kind < WARNING_COUNT; kind++) {
        if (module->report->warnings[kind].case_count == 0 || index-- > 0)
            continue;
        if (code)
            *code = warning_name(kind);
        const char *message = report_warning_message(module->report, kind);
        if (!module->report->arena.out_of_memory)
            return message;
        errno = ENOMEM;
        return "out of memory";
    }
    return NULL;
}
