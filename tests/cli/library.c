/* The public interface, on files whose truth is known. */
#include "libsym/include/sym.h"
#include "tests/cli/cli.h"

#include <errno.h>

static const char *name_at(const sym_results *results, size_t index)
{
    const struct sym_frame *frame = sym_results_frame(results, index, 0);
    return frame ? frame->function : sym_status_name(sym_results_answer(results, index)->status);
}

TEST(looks_up_by_address_and_time)
{
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    struct dump *dump = dump_new(7);
    dump_load(dump, 100, SLOT(0), SLOT_SIZE, "first");
    dump_load(dump, 200, SLOT(0), SLOT_SIZE, "second");
    dump_write(dump, "dump");
    sym_module *binary = sym_module_open("app", NULL, NULL);
    sym_module *jit = sym_module_open("dump", NULL, NULL);
    sym_process *process = sym_process_new(NULL);
    ck_assert(binary && jit && process);
    ck_assert_int_eq(sym_process_add_mapping(process, NULL, SPECIMEN_BASE, 1 << 20, 0, 2000, NULL), 0);
    ck_assert_int_eq(sym_process_add_mapping(process, binary, SPECIMEN_BASE, 1 << 20, 0, 10, NULL), 0);
    ck_assert_int_eq(sym_process_add_jit(process, jit, 1000, NULL), 0);
    ck_assert_int_eq(sym_process_add_jit(process, binary, 0, NULL), -1);

    const uint64_t addresses[] = {app.leaf, IN_SLOT(0), app.main, IN_SLOT(0), IN_SLOT(0), app.leaf, app.leaf};
    const uint64_t times[] = {10, 1199, 1999, 1200, 1099, 9, 2000};
    const char *const names[] = {"specimen_leaf", "first",    "main",    "second",
                                 "not-loaded",    "unmapped", "unmapped"};
    sym_results *results = sym_process_lookup(process, addresses, times, COUNT_OF(times), 0, NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert_str_eq(name_at(results, i), names[i]);
    ck_assert_ptr_null(sym_results_answer(results, COUNT_OF(names)));
    ck_assert_ptr_null(sym_module_warning(jit, 0, NULL));
    sym_results_free(results);

    results = sym_process_lookup(process, &addresses[1], NULL, 1, 0, NULL);
    const char *code = "";
    ck_assert_str_eq(name_at(results, 0), "second");
    ck_assert_ptr_nonnull(sym_module_warning(jit, 0, &code));
    ck_assert_str_eq(code, "jit-address-ambiguous");
    sym_results_free(results);
    sym_process_free(process);
    sym_module_close(jit);
    sym_module_close(binary);
}

TEST(each_module_of_a_process_keeps_its_options)
{
    struct sym_options options = {.size = sizeof options, .flags = SYM_NO_DWARF};
    succeed("cc -g -fPIE -pie %s -o app", source_path("testdata/programs/specimen.c"));
    uint64_t offset = strtoull(output_of("nm app | grep ' main$'"), NULL, 16);
    sym_module *modules[] = {sym_module_open("app", NULL, NULL), sym_module_open("app", &options, NULL)};
    sym_process *process = sym_process_new(NULL);
    const uint64_t addresses[] = {SPECIMEN_BASE + offset, 2 * SPECIMEN_BASE + offset, SPECIMEN_BASE + offset};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        ck_assert_int_eq(
            sym_process_add_mapping(process, modules[i], (i + 1) * SPECIMEN_BASE, 1 << 20, 0, 0, NULL), 0);
        sym_results *results = sym_process_lookup(process, addresses, NULL, COUNT_OF(addresses), 0, NULL);
        ck_assert_str_eq(name_at(results, 1), i ? "main" : "unmapped");
        ck_assert_ptr_eq(sym_results_answer(results, 2)->module, modules[0]);
        ck_assert_uint_ne(sym_results_frame(results, 2, 0)->line, 0);
        ck_assert(i == 0 || sym_results_frame(results, 1, 0)->line == 0);
        sym_results_free(results);
    }
    sym_process_free(process);
    sym_module_close(modules[0]);
    sym_module_close(modules[1]);
}

TEST(takes_newer_options_that_ask_for_nothing)
{
    write_text("map", "1000 10 mapped\n");
    struct {
        struct sym_options known;
        uint64_t later;
    } options = {.known.size = sizeof options};
    struct sym_error error;
    sym_module *module = sym_module_open("map", &options.known, &error);
    ck_assert_ptr_nonnull(module);
    sym_module_close(module);
    options.later = 1;
    ck_assert_ptr_null(sym_module_open("map", &options.known, &error));
    expect_contains(error.message, "does not know");
    ck_assert_ptr_null(sym_module_open("map", &(struct sym_options){0}, &error));
    expect_contains(error.message, "size");
}

static int cause_of_refusal(const char *path, const struct sym_options *options)
{
    errno = 0;
    ck_assert_ptr_null(sym_module_open(path, options, NULL));
    return errno;
}

TEST(errno_gives_the_cause_of_a_failure)
{
    succeed("echo 'Dear diary' >text; ln -s loop loop; truncate -s 1G sparse; echo '1000 10 f' >map");
    ck_assert_int_eq(cause_of_refusal("absent", NULL), ENOENT);
    ck_assert_int_eq(cause_of_refusal("loop", NULL), ELOOP);
    ck_assert_int_eq(cause_of_refusal("text", NULL), EBADMSG);
    ck_assert_int_eq(cause_of_refusal("sparse", NULL), ENOTSUP);
    ck_assert_int_eq(cause_of_refusal("map", &(struct sym_options){0}), EINVAL);
    sym_module *map = sym_module_open("map", NULL, NULL);
    errno = 0;
    ck_assert_ptr_null(sym_module_lookup(map, &(uint64_t){0x1000}, 1, SYM_RELATIVE, NULL));
    ck_assert_int_eq(errno, EINVAL);
    sym_module_close(map);
}

TEST(the_header_the_map_and_both_libraries_have_the_same_functions)
{
    const char *declared =
        output_of("grep -oE '\\bsym_[a-z0-9_]+\\(' '%s' | tr -d '('", source_path("libsym/include/sym.h"));
    expect_contains(declared, "sym_module_open\n");
    const char *map = source_path("cmd/packaging/exports.map");
    expect_lines(output_of("grep -oE '\\bsym_[^;]*' '%s'", map), declared);
    const char *names = "awk 'NF == 3 && $2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }'";
    expect_lines(
        output_of("nm -D --defined-only '%s' | %s", build_path("lib/libsym.so." JD2FF_VERSION), names),
        declared);
    expect_lines(output_of("nm -g --defined-only '%s' | %s", build_path("lib/libsym.a"), names), declared);
}
