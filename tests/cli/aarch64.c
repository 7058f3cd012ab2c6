/* Converts stacks that testdata/programs/aarch64_snapshots.c saved under an emulator. */
#include "tests/cli/cli.h"

/* The vDSO is not at hand, so the signal trampoline has no name. */
static const char *fold_fixture(const char *name)
{
    succeed("cp '%s'/* .", source_path("testdata/aarch64"));
    succeed("jd2fold %s >stacks", name);
    return output_of("sed 's/\\[*vdso][^;]*/TRAMPOLINE/' stacks");
}

TEST(unwinds_signed_frames_prologues_and_signal_frames)
{
    expect_lines(fold_fixture("perf.data"),
                 "snapshots;_start;main;nested;variable_frame;leaf 1\n"
                 "snapshots;_start;main;nested;variable_frame 1\n"
                 "snapshots;_start;main;stages 6\n"
                 "snapshots;_start;main;stages;leaf 1\n"
                 "snapshots;_start;main;send_signal;TRAMPOLINE;on_signal;leaf 1\n"
                 "snapshots;_start;main;send_signal;TRAMPOLINE;undescribed;leaf 1\n"
                 "snapshots;[truncated];main;undescribed;leaf 1\n");
}

TEST(clears_signatures_in_a_call_chain)
{
    expect_lines(fold_fixture("chain.data"), "snapshots;_start;main;nested;variable_frame 1\n");
}
