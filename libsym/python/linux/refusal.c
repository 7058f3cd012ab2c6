/* Tells which of the kernel's rules keeps a process from being read. */
#include <unistd.h>

#include "libsym/python/linux/tracer.h"

enum {
    YAMA_FORBIDS_ALL = 3,
};

int tracer_explain_refusal(int32_t pid, struct error *err)
{
    static const char grant[] = "run jdpy with sudo, or grant it the capability: "
                                "sudo setcap cap_sys_ptrace,cap_dac_read_search+ep \"$(command -v jdpy)\"";
    long scope = proc_kernel_setting("yama/ptrace_scope", 0);
    int64_t owner = proc_status_number(pid, pid, "Uid:");
    if (scope >= YAMA_FORBIDS_ALL)
        return error_set(err,
                         "process %d: kernel.yama.ptrace_scope is 3, which lets nobody read a process until "
                         "the machine restarts with a lower value; jdpy dump --core still works",
                         pid);
    if (geteuid() == 0)
        return error_set(
            err,
            "process %d: reading it needs CAP_SYS_PTRACE, which root lacks here; start the container "
            "with --cap-add SYS_PTRACE, or add SYS_PTRACE to the pod's capabilities",
            pid);
    if (owner != getuid())
        return error_set(err, "process %d: belongs to user %d, so reading it needs CAP_SYS_PTRACE; %s", pid,
                         (int)owner, grant);
    if (scope == 1)
        return error_set(
            err,
            "process %d: kernel.yama.ptrace_scope is 1, so reading any process but a child needs "
            "CAP_SYS_PTRACE; start it with jdpy record -- COMMAND, %s",
            pid, grant);
    if (scope)
        return error_set(err,
                         "process %d: kernel.yama.ptrace_scope is 2, so reading it needs CAP_SYS_PTRACE; %s",
                         pid, grant);
    return error_set(err,
                     "process %d: is not dumpable, or has rights that jdpy lacks, so reading it needs "
                     "CAP_SYS_PTRACE; %s",
                     pid, grant);
}
