/* A distribution's own vmlinux, against llvm-symbolizer. The recording is made up, with the kernel moved as
 * at any boot. */
#include "tests/cli/cli.h"

#define MOVED_TEXT UINT64_C(0xffffffff9a200000)
#define LIST_FUNCTIONS                                                                                       \
    "nm -S vmlinux | awk 'NF == 4 && $3 == \"T\" && $2 !~ /^0*.?.$/ && NR %% 40 == 0 { print $1 }'"

enum {
    INTO_FUNCTION = 0x40,
};

static void add_kernels_id(struct recording *recording)
{
    const char *digits = output_of("readelf -n vmlinux 2>/dev/null | sed -n 's/.*Build ID: //p'");
    uint8_t id[BUILD_ID_SIZE];
    for (size_t i = 0; i < sizeof id; i++)
        id[i] = (uint8_t)strtoul(text("%.2s", digits + 2 * i), NULL, 16);
    add_build_id(recording, "[kernel.kallsyms]", id);
}

TEST(a_real_vmlinux_gives_the_frames_that_llvm_gives)
{
    if (run("ln -s $(ls /usr/lib/debug/boot/vmlinux-* | head -n 1) vmlinux && command -v llvm-symbolizer && "
            "test -f vmlinux")
            .status)
        test_skip("this needs llvm-symbolizer, and a vmlinux in /usr/lib/debug/boot");
    uint64_t linked_text = strtoull(output_of("nm vmlinux | grep ' _text$'"), NULL, 16);
    struct recording *recording = recording_new();
    add_kernel_mapping(recording, MOVED_TEXT, UINT64_C(1) << 26);
    add_kernels_id(recording);
    add_exec(recording, "app");
    const char *addresses = "";
    char *starts = text("%s", output_of(LIST_FUNCTIONS));
    for (uint64_t start; (start = strtoull(starts, &starts, 16));) {
        add_sample(recording, CHAIN(start + INTO_FUNCTION - linked_text + MOVED_TEXT));
        addresses = text("%s 0x%" PRIx64, addresses, start + INTO_FUNCTION);
    }
    ck_assert_int_gt(count_occurrences(addresses, " "), 100);
    const char *expected =
        output_of("llvm-symbolizer -e vmlinux %s | awk -v RS= -F '\\n' '{ stack = \"app\"; "
                  "for (i = NF - 1; i > 0; i -= 2) stack = stack \";\" $i; print stack, 1 }'",
                  addresses);
    expect_lines(fold(recording, "--symbol-dir /usr/lib/debug/boot"), expected);
    expect_warnings("");
}
