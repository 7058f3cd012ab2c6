/* Files that are found away from their recorded paths. */
#include "tests/cli/cli.h"

#define KERNEL_ID_IN_HEX "61206d6164652d7570206b65726e656c20696400"

static struct recording *record_system_call(void)
{
    struct recording *recording = recording_new();
    add_kernel(recording);
    struct specimen app = start_app(recording);
    add_sample(recording, UNDER_MAIN(app, IN_SYSTEM_CALL, app.leaf));
    return recording;
}

TEST(a_binary_is_found_by_its_id_in_a_folder_with_a_loop)
{
    write_plain_recording();
    succeed("mkdir -p store/deep && ln -s .. store/deep/up && mv app store/deep/renamed");
    expect_lines(output_of("jd2fold --strict --symbol-dir store perf.data"), PLAIN_STACKS);
}

TEST(perfs_cache_gives_kallsyms)
{
    recording_write(record_system_call(), "perf.data");
    succeed("cache=.debug/.build-id/61/%s && mkdir -p $cache && mv kallsyms $cache", &KERNEL_ID_IN_HEX[2]);
    expect_contains(output_of("HOME=$PWD jd2fold --strict perf.data"), ";enter_system_call 1\n");
}

TEST(a_vmlinux_names_the_kernel)
{
    struct recording *recording = record_system_call();
    write_text("kernel.s", ".text\n.globl _text\n_text: .skip 0x1000\n"
                           "from_vmlinux: .skip 0x100\n.size from_vmlinux, 0x100\n");
    succeed("mkdir store && cc -nostdlib -static -Wl,-e,_text,--build-id=0x" KERNEL_ID_IN_HEX
            " kernel.s -o store/image");
    expect_contains(fold(recording, "--symbol-dir store"), ";from_vmlinux 1\n");
    expect_warnings("");
}

TEST(namesakes_of_other_builds_are_not_all_opened)
{
    write_plain_recording();
    specimen_install("fixed", "other", SPECIMEN_BASE);
    succeed("for i in $(seq 30); do mkdir -p store/$i && ln other store/$i/app; done; mv app store/9/app");
    expect_lines(output_of("jd2fold --strict --symbol-dir store perf.data"), PLAIN_STACKS);
    succeed("rm store/9/app");
    expect_lines(
        output_of("jd2fold -v --report report.json --symbol-dir store 2>&1 | grep -c 'app: store/[0-9]'"),
        "1\n");
    expect_warnings("build-id-mismatch");
}
