/* Writes snapshots of its own aarch64 stacks to stdout. Each is x0 to x30, sp, pc, the address of the signal
 * trampoline, a size, and that much stack. With -ffreestanding it needs no C library. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define FUNCTION __attribute__((noipa, used)) static
#define SNAPSHOT() __asm__ volatile("brk #0" ::: "memory")
#define NO_TAIL_CALL() __asm__ volatile("")

static uintptr_t stack_end;

static inline __attribute__((always_inline)) long system_call(long number, long first, long second,
                                                              long third)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = 8; /* the size of a signal mask */
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}

FUNCTION void on_trap(int number, siginfo_t *information, ucontext_t *context)
{
    mcontext_t *machine = &context->uc_mcontext;
    uint64_t extra[] = {(uintptr_t)__builtin_return_address(0), stack_end - machine->sp};
    system_call(SYS_write, 1, (long)machine->regs, 33 * sizeof(uint64_t));
    system_call(SYS_write, 1, (long)extra, sizeof extra);
    system_call(SYS_write, 1, (long)machine->sp, (long)extra[1]);
    machine->pc += 4;
}

FUNCTION void handle(int number, void *handler)
{
    uintptr_t action[4] = {(uintptr_t)handler, SA_SIGINFO};
    system_call(SYS_rt_sigaction, number, (long)action, 0);
}

FUNCTION void leaf(void)
{
    SNAPSHOT();
}

/* Its CFA is on the frame pointer. */
FUNCTION void variable_frame(int size)
{
    volatile char room[size];
    room[0] = 0;
    leaf();
    SNAPSHOT();
}

FUNCTION void nested(void)
{
    variable_frame(100);
    NO_TAIL_CALL();
}

/* Stops at each stage of a prologue and an epilogue: six snapshots, and one in the leaf. */
void stages(void);
__asm__(".text; .type stages, %function; stages: .cfi_startproc\n"
        "brk #0; hint #25; .cfi_negate_ra_state\n"
        "brk #0; stp x29, x30, [sp, -48]!; .cfi_def_cfa_offset 48; .cfi_offset 29, -48; .cfi_offset 30, -40\n"
        "brk #0; mov x29, sp; bl leaf\n"
        "brk #0; ldp x29, x30, [sp], 48; .cfi_restore 29; .cfi_restore 30; .cfi_def_cfa_offset 0\n"
        "brk #0; hint #29; .cfi_negate_ra_state\n"
        "brk #0; ret; .cfi_endproc; .size stages, . - stages");

/* Has a frame record, but no rules. */
void undescribed(void);
__asm__(".text; .type undescribed, %function; undescribed:\n"
        "hint #25; stp x29, x30, [sp, -48]!; mov x29, sp; bl leaf\n"
        "ldp x29, x30, [sp], 48; hint #29; ret; .size undescribed, . - undescribed");

FUNCTION void on_signal(int number)
{
    leaf();
    NO_TAIL_CALL();
}

/* A leaf, so its return address is only in the x30 of the signal frame. */
FUNCTION void send_signal(int number)
{
    system_call(SYS_tkill, system_call(SYS_gettid, 0, 0, 0), number, 0);
}

#if __STDC_HOSTED__
FUNCTION int compare(const void *left, const void *right)
{
    SNAPSHOT();
    return 0;
}

FUNCTION void *in_thread(void *unused)
{
    leaf();
    return unused;
}

FUNCTION void use_library(void)
{
    int pair[2] = {0};
    qsort(pair, 2, sizeof *pair, compare);
    static _Alignas(4096) char stack[256 * 1024];
    stack_end = (uintptr_t)stack + sizeof stack;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    pthread_create(&thread, &attributes, in_thread, NULL);
    pthread_join(thread, NULL);
}
#else
__asm__(".text; .globl _start; .type _start, %function; _start: .cfi_startproc; .cfi_undefined 30\n"
        "mov x29, 0; mov x1, sp; bl main; mov x8, 93; svc #0; .cfi_endproc; .size _start, . - _start");
#endif

int main(int count, char **arguments)
{
    stack_end = (uintptr_t)arguments;
    handle(SIGTRAP, on_trap);
    handle(SIGUSR1, on_signal);
    handle(SIGUSR2, undescribed);
    nested();
    stages();
    undescribed();
    send_signal(SIGUSR1);
    send_signal(SIGUSR2);
#if __STDC_HOSTED__
    use_library();
#endif
    return 0;
}
