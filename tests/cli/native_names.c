/* Names from ELF files and kallsyms, and the checks that keep wrong ones out. */
#include "tests/cli/cli.h"

#include <sys/stat.h>
#include <sys/utsname.h>

static const char *const builds[] = {"pie", "fixed", "no-build-id"};

static struct recording *record_leaf(const struct specimen *app)
{
    struct recording *recording = recording_new();
    add_exec(recording, "app");
    add_specimen(recording, app);
    add_sample(recording, UNDER_MAIN(*app, app->leaf, app->private, app->middle));
    return recording;
}

#define NAMED_LEAF "app;_start;main;specimen_middle;specimen_private;specimen_leaf 1\n"
#define UNNAMED_LEAF "[app];[app];[app];[app];[app] 1\n"

TEST_EACH(names_functions_from_the_symbol_table, COUNT_OF(builds))
{
    struct specimen app = specimen_install(builds[_i], "app", SPECIMEN_BASE);
    expect_lines(fold(record_leaf(&app), app.has_build_id ? "" : "--sysroot /"), NAMED_LEAF);
    expect_warnings(strcmp(builds[_i], "no-build-id") == 0 ? "binary-unverified" : "");
    ck_assert_int_eq(json_integer(last_report(), "frames.total"), 5);
    ck_assert_int_eq(json_integer(last_report(), "frames.resolved"), 5);
}

TEST(a_stripped_function_does_not_take_its_neighbours_name)
{
    struct specimen app = specimen_install("stripped", "app", SPECIMEN_BASE);
    expect_lines(fold(record_leaf(&app), ""), "app;_start;main;specimen_middle;[app];specimen_leaf 1\n");
    ck_assert_int_eq(json_integer(last_report(), "frames.resolved"), 4);
}

TEST(a_return_address_belongs_to_the_call_before_it)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_sample(recording, UNDER_MAIN(app, app.leaf, app.middle_end));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_middle;specimen_leaf 1\n");
}

TEST(a_sampled_address_is_taken_as_it_is)
{
    struct recording *recording = recording_new();
    struct specimen app = start_app(recording);
    add_sample(recording, CHAIN(app.main - PAST_PROLOGUE, app.start));
    expect_lines(fold(recording, ""), "app;_start;main 1\n");
}

TEST(another_build_id_gives_no_names)
{
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    app.build_id[BUILD_ID_SIZE - 1] ^= 1;
    expect_contains(fold(record_leaf(&app), ""), UNNAMED_LEAF);
    expect_contains(warning_message(last_report(), "build-id-mismatch"), app.code.path);
    ck_assert_int_eq(json_integer(last_report(), "frames.resolved"), 0);
}

TEST(a_missing_binary_is_said_once)
{
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    struct recording *recording = record_leaf(&app);
    add_samples(recording, 9, UNDER_MAIN(app, app.middle));
    succeed("rm app");
    expect_contains(fold(recording, ""), UNNAMED_LEAF);
    expect_warnings("binary-missing");
    expect_contains(warning_message(last_report(), "binary-missing"), app.code.path);
}

TEST(a_binary_that_is_not_elf_gives_no_names)
{
    struct specimen app = specimen_install("pie", "app", SPECIMEN_BASE);
    write_text("app", "#!/bin/sh\n");
    expect_contains(fold(record_leaf(&app), ""), UNNAMED_LEAF);
    ck_assert_int_eq(json_length(last_report(), "warnings"), 1);
}

/* A binary without a build id, whose recorded inode is off by `inode_error`. */
static const char *fold_with_inode(bool on_this_machine, uint64_t inode_error)
{
    struct specimen app = specimen_install("no-build-id", "app", SPECIMEN_BASE);
    struct stat status;
    struct utsname machine;
    ck_assert(stat("app", &status) == 0 && uname(&machine) == 0);
    app.code.inode = status.st_ino + inode_error;
    app.code.device = status.st_dev;
    struct recording *recording = record_leaf(&app);
    if (on_this_machine)
        recording->hostname = machine.nodename;
    return fold(recording, "");
}

TEST(the_same_inode_gives_names)
{
    expect_lines(fold_with_inode(true, 0), NAMED_LEAF);
    expect_warnings("");
}

TEST(another_inode_on_this_machine_gives_no_names)
{
    expect_contains(fold_with_inode(true, 1), UNNAMED_LEAF);
    expect_warnings("binary-changed");
}

TEST(a_file_that_only_fits_another_hosts_recording_gives_no_names)
{
    expect_contains(fold_with_inode(false, 1), UNNAMED_LEAF);
    expect_warnings("binary-missing");
    expect_contains(warning_message(last_report(), "binary-missing"), "--sysroot /");
}

TEST(a_file_that_the_user_points_at_names_another_hosts_recording)
{
    fold_with_inode(false, 1);
    expect_lines(output_of("jd2fold --sysroot /"), NAMED_LEAF);
    expect_lines(output_of("jd2fold --symbol-dir ."), NAMED_LEAF);
    expect_lines(output_of("jdpack --sysroot / -o with.tar && jd2fold with.tar"), NAMED_LEAF);
    expect_contains(output_of("jdpack -o without.tar && jd2fold without.tar"), UNNAMED_LEAF);
}

TEST(a_container_with_another_host_name_shares_the_inode)
{
    expect_lines(fold_with_inode(false, 0), NAMED_LEAF);
    expect_warnings("");
}

static struct recording *record_system_call(void)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SCHEDULER, IN_SYSTEM_CALL, app.leaf));
    return recording;
}

TEST(names_kernel_frames_from_a_given_kallsyms)
{
    expect_lines(fold(record_system_call(), "--kallsyms kallsyms"),
                 "app;_start;main;specimen_leaf;enter_system_call;pick_next_task 1\n");
    expect_warnings("");
    ck_assert_int_eq(json_integer(last_report(), "frames.total"), 3);
}

TEST(the_running_kernel_does_not_name_another_kernels_frames)
{
    expect_lines(fold(record_system_call(), ""),
                 "app;_start;main;specimen_leaf;[[kernel.kallsyms]];[[kernel.kallsyms]] 1\n");
    expect_warnings("kernel-symbols-missing");
    expect_contains(warning_message(last_report(), "kernel-symbols-missing"), "--kallsyms");
}

TEST(a_kallsyms_with_hidden_addresses_gives_no_names)
{
    struct recording *recording = record_system_call();
    write_text("kallsyms", "0000000000000000 T _text\n0000000000000000 T enter_system_call\n");
    expect_lacks(fold(recording, "--kallsyms kallsyms"), "enter_system_call");
    expect_warnings("kernel-symbols-missing");
}

TEST(kallsyms_from_another_boot_is_moved_to_the_recorded_address)
{
    struct recording *recording = record_system_call();
    write_text("kallsyms", "ffffffff81001000 T _text\n"
                           "ffffffff81002000 T enter_system_call\n"
                           "ffffffff81003000 t pick_next_task\n"
                           "ffffffff81004000 T _etext\n");
    expect_contains(fold(recording, "--kallsyms kallsyms"), ";enter_system_call;pick_next_task 1\n");
}
