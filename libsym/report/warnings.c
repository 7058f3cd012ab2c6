/* The name and the cure of each warning. docs/report.md lists them too. */
#include "libsym/report/warnings.h"

#include <string.h>

static const struct {
    const char *name;
    const char *cure;
} warnings[WARNING_COUNT] = {
    [WARNING_RECORDING_TRUNCATED] =
        {"recording-truncated", "Copy the file again, or stop perf record with Ctrl-C and let it finish."},
    [WARNING_COMPRESSION_DAMAGED] = {"compression-damaged", "Copy or compress the file again."},
    [WARNING_RECORDING_TOO_NEW] = {"recording-too-new", "A later version of these tools may read it."},
    [WARNING_DEFERRED_CHAINS_MISSING] = {"deferred-chains-missing",
                                         "Record with plain -g, which does not defer them."},
    [WARNING_RECORDS_DAMAGED] = {"records-damaged", "Copy the file again, or record again."},
    [WARNING_SAMPLES_LOST] = {"samples-lost",
                              "Record with a lower -F, or with larger buffers (-m 16M, which may need root). "
                              "For jdrec, lower --rate or raise `ulimit -l`."},
    [WARNING_MAPPINGS_MISSING] =
        {"mappings-missing", "Those records were lost or overwritten: record with "
                             "larger buffers (-m), or with --tail-synthesize if the process outlives perf."},
    [WARNING_PROFILE_TOO_LARGE] =
        {"profile-too-large",
         "Shrink it with --time, --only-pid, --only-tid, --only-comm or --event. "
         "If it has frames of Python or another runtime, --script-only keeps those alone."},
    [WARNING_FOCUS_UNMATCHED] = {"focus-unmatched",
                                 "Look up the name in the profile, and focus it with a converter."},
    [WARNING_STACK_COPY_TOO_SMALL] = {"stack-copy-too-small", NULL},
    [WARNING_CALL_CHAIN_TOO_DEEP] = {"call-chain-too-deep", NULL},
    [WARNING_NO_FRAME_POINTERS] = {"no-frame-pointers", NULL},
    [WARNING_UNWIND_FAILED] = {"unwind-failed", NULL},
    [WARNING_PYTHON_FRAMES_MISSING] =
        {"python-frames-missing",
         "Where there is such support, record `python -X perf_jit` (3.13 on) or `python -X perf` (3.12 on), "
         "or set PYTHON_PERF_JIT_SUPPORT=1 or PYTHONPERFSUPPORT=1. Each turns "
         "CPython's own JIT (PYTHON_JIT=1) off; `jdpy record` does not."},
    [WARNING_TEXT_DAMAGED] = {"text-damaged", "Every whole sample was kept."},
    [WARNING_STACKS_DAMAGED] = {"stacks-damaged", "Each line should read `root;...;leaf COUNT`."},
    [WARNING_NOT_PACKED] = {"not-packed", "A bundle cannot hold these, so keep them too, or convert here."},
    [WARNING_BINARY_MISSING] =
        {"binary-missing",
         "Supply a missing file with --symbol-dir or --sysroot, or pack the recording with jdpack where it "
         "was made."},
    [WARNING_BUILD_ID_MISMATCH] = {"build-id-mismatch",
                                   "Supply the right build's file, as with --symbol-dir."},
    [WARNING_BINARY_CHANGED] = {"binary-changed", "Put the recorded file back, or record again."},
    [WARNING_BINARY_UNVERIFIED] =
        {"binary-unverified",
         "Its names are wrong if it is another build. Link with --build-id and record with --buildid-mmap."},
    [WARNING_SYMBOLS_MISSING] = {"symbols-missing", NULL},
    [WARNING_SYMBOL_SEARCH_INCOMPLETE] = {"symbol-search-incomplete",
                                          "Some symbols may have been missed; -v lists what was tried."},
    [WARNING_DWARF_INCOMPLETE] =
        {"dwarf-incomplete",
         "Names from symbol tables are kept, but some inline frames or lines are missing."},
    [WARNING_SYMBOL_FILE_DAMAGED] = {"symbol-file-damaged",
                                     "Copy the file again, or make it again with dump_syms."},
    [WARNING_KERNEL_SYMBOLS_MISSING] =
        {"kernel-symbols-missing",
         "Copy /proc/kallsyms as root on the machine that recorded, and pass it with --kallsyms."},
    [WARNING_JIT_FILE_MISSING] = {"jit-file-missing",
                                  "Name the jitdump or perf map as an input, or its folder with --jit-dir. "
                                  "If there is none, record with the runtime's perf support on."},
    [WARNING_JIT_CODE_UNNAMED] =
        {"jit-code-unnamed", "The file may be cut or a snapshot, or the runtime does not log all its code."},
    [WARNING_JIT_FILE_UNREADABLE] = {"jit-file-unreadable", "Name a readable copy as an input."},
    [WARNING_JIT_FILE_UNMATCHED] = {"jit-file-unmatched",
                                    "Check that it comes from the same run as the recording."},
    [WARNING_JIT_FILE_STALE] = {"jit-file-stale",
                                "Name this run's file as an input, or its folder with --jit-dir."},
    [WARNING_JITDUMP_TRUNCATED] =
        {"jitdump-truncated",
         "Let the process exit normally, or record a map, which survives a kill (`python -X perf`). Where "
         "there is a map already, as with .NET, it names what the dump lacks."},
    [WARNING_JITDUMP_DAMAGED] = {"jitdump-damaged",
                                 "Every whole record was kept; jdfix writes a clean copy."},
    [WARNING_JIT_ADDRESS_AMBIGUOUS] = {"jit-address-ambiguous",
                                       "Record a jitdump, which has times (`node --perf-prof`, `python -X "
                                       "perf_jit`), and keep each process's file."},
    [WARNING_JIT_CLOCK_UNCERTAIN] = {"jit-clock-uncertain",
                                     "Pass --clock-offset, or record the process from its start."},
    [WARNING_MAP_LOSES_TIMES] = {"map-loses-times", "Leave out --map to keep the times."},
    [WARNING_MAP_DAMAGED] = {"map-damaged",
                             "Each line should read `START SIZE name`, in hex, and end in a newline."},
    [WARNING_FORKS_TOO_DEEP] = {"forks-too-deep", NULL}, /* never given, but scripts may allow it */
    [WARNING_NO_SAMPLES] = {"no-samples", "Record for longer, or more often with -F."},
    [WARNING_PYTHON_UNREADABLE] = {"python-unreadable", "Such a process is left out of the profile."},
    [WARNING_THREAD_UNKNOWN] = {"thread-unknown", "`jdpy dump` shows its frames, without a thread id."},
    [WARNING_SAMPLES_TORN] =
        {"samples-torn",
         "Let jdpy stop the thread for a moment: leave out --nonblocking, and detach any debugger."},
    [WARNING_RATE_NOT_REACHED] = {"rate-not-reached", "Lower --rate, or leave jdpy a free processor."},
    [WARNING_STOP_REFUSED] = {"stop-refused",
                              "Detach any debugger or tracer from it, and allow the ptrace system call."},
    [WARNING_NATIVE_STACK_CUT] =
        {"native-stack-cut",
         "The Python frames are whole. Code without unwind rules, or a missing binary, ends the C frames."},
    [WARNING_CORE_DAMAGED] =
        {"core-damaged",
         "Dump it again with enough room, a higher ulimit -c and the default coredump_filter."},
};

const char *warning_name(enum warning_code code)
{
    return warnings[code].name;
}

const char *warning_cure(enum warning_code code)
{
    return warnings[code].cure;
}

bool warning_from_name(const char *name, enum warning_code *code)
{
    for (*code = 0; *code < WARNING_COUNT; (*code)++) {
        if (strcmp(warnings[*code].name, name) == 0)
            return true;
    }
    return false;
}
