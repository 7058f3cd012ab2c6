/* Tries the places where a module's binary and its symbols may be. */
#include "libsym/native/finder.h"

#include <unistd.h>

#include "formats/base/file.h"
#include "formats/base/text.h"
#include "libsym/native/verify.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static void set_problem(struct module *module, struct report *report, enum warning_code code,
                        const char *path, const char *cause)
{
    module->problem = code;
    module->problem_text = report_format(report, "%s: %s", path, cause);
    report_trace(report, "%s: %s", module->name, module->problem_text);
}

static void try_binary(struct module *module, const char *path, const struct origin *origin,
                       struct report *report)
{
    struct elf_file *elf = &module->binary.elf;
    struct candidate candidate = {.elf = elf};
    struct error err;
    candidate.descriptor = file_open_regular(path, &candidate.status, &err);
    if (candidate.descriptor < 0 ||
        binary_open(&module->binary, candidate.descriptor, path, (struct image_choice){0}, &err)) {
        set_problem(module, report, WARNING_BINARY_MISSING, path, err.message);
    } else {
        report_add_found_file(report, &candidate.status);
        struct verdict verdict = verify_binary(module, &candidate, origin);
        if (verdict.reason)
            set_problem(module, report, verdict.warning, path, verdict.reason);
        else
            report_trace(report, "%s: %s: used", module->name, path);
        if (!verdict.is_usable)
            binary_close(&module->binary);
    }
    if (candidate.descriptor >= 0)
        close(candidate.descriptor);
}

static void try_running_vdso(struct module *module, const struct origin *origin, struct report *report)
{
    struct elf_file *elf = &module->binary.elf;
    struct error err;
    if (binary_open_memory(&module->binary, running_vdso(), &err) == 0 &&
        is_recorded_vdso(module, elf, origin)) {
        report_trace(report, "%s: the running kernel's: used", module->name);
        return;
    }
    binary_close(&module->binary);
    set_problem(module, report, WARNING_BINARY_MISSING, module->path, "is not the running kernel's");
}

static void try_debug_file(struct binary *binary, const char *path, struct report *report)
{
    struct stat status;
    struct error err = {"used"};
    int descriptor = file_open_regular(path, &status, &err);
    if (descriptor >= 0) {
        report_add_found_file(report, &status);
        if (elf_file_open(&binary->debug, descriptor, &err) == 0 &&
            !build_id_matches(&binary->build_id, &binary->debug.build_id)) {
            error_set(&err, "has another build id");
            elf_file_close(&binary->debug);
        }
        close(descriptor);
    }
    if (binary->debug.handle)
        binary->debug_path = strdup(path);
    report_trace(report, "%s: %s", path, err.message);
}

void find_debug_files(struct finder *finder, struct binary *binary)
{
    struct report *report = finder->report;
    if (binary->build_id.size == 0 || elf_has_section_of_type(&binary->elf, SHT_SYMTAB))
        return;
    const char *id = text_hex(&report->arena, build_id_bytes(&binary->build_id));
    if (id)
        try_debug_file(binary,
                       report_format(report, SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2),
                       report);
}

void find_module_binary(struct finder *finder, struct module *module, const struct origin *origin)
{
    if (module->identity.kind == MODULE_FILE)
        try_binary(module, module->path, origin, finder->report);
    else if (module->identity.kind == MODULE_VDSO)
        try_running_vdso(module, origin, finder->report);
}

void finder_free(struct finder *finder)
{
    (void)finder;
}
