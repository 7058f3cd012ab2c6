/* Tells which of the kernel's rules keeps a program from being sampled. */
#include <unistd.h>

#include "libsym/process/linux/proc.h"
#include "libsym/record/probes.h"

#define FOR_PYTHON ". For a Python program, `jdpy record` needs no perf events"
#define GRANT "run jdrec with sudo"

enum {
    STRICTEST_USABLE_PARANOIA = 2,
};

int probes_explain_refusal(int32_t pid, struct error *err)
{
    if (errno == EMFILE)
        return error_limit(err, "sampling needs a descriptor for each thread on each processor; raise "
                                "`ulimit -Hn`, or let jdrec start the program");
    if (errno == ENOSYS)
        return error_limit(err, "this kernel or sandbox has no perf events" FOR_PYTHON);
    if (errno != EACCES && errno != EPERM)
        return error_system(err, "the kernel refused to sample");
    if (pid)
        return error_set(err,
                         "process %d: %s, so sampling it needs CAP_PERFMON and CAP_SYS_PTRACE; " GRANT
                         ", or start the program with jdrec -- COMMAND",
                         pid,
                         proc_status_number(pid, pid, "Uid:") == getuid() ? "has rights that jdrec lacks"
                                                                          : "belongs to another user");
    long paranoia = proc_kernel_setting("perf_event_paranoid", STRICTEST_USABLE_PARANOIA);
    if (paranoia > STRICTEST_USABLE_PARANOIA && geteuid() != 0)
        return error_set(err,
                         "kernel.perf_event_paranoid is %ld, which lets only root sample; " GRANT
                         ", or allow it with: sudo sysctl kernel.perf_event_paranoid=2" FOR_PYTHON,
                         paranoia);
    return error_set(err,
                     "perf_event_open is forbidden here, as containers do by default; start the container "
                     "with --cap-add PERFMON, or add PERFMON to the pod's capabilities" FOR_PYTHON);
}
