/* Spends its time in x86-64 code that has no unwind rules. The argument picks `kernel` or `threads`. */
#include <pthread.h>
#include <string.h>

#define OWN_FRAME __attribute__((noinline))
static volatile int sink;

/* As OpenBLAS's kernels do, it keeps the old rsp in rbx and realigns the stack. */
__asm__(".text\n"
        ".type realigning_kernel, @function\n"
        "realigning_kernel:\n"
        "    sub $48, %rsp\n"
        "    mov %rbx, (%rsp)\n"
        "    mov %rbp, 8(%rsp)\n"
        "    mov %rsp, %rbx\n"
        "    sub $640, %rsp\n"
        "    and $-1024, %rsp\n"
        "    xor %ebp, %ebp\n"
        "1:  inc %rbp\n"
        "    cmp %rdi, %rbp\n"
        "    jb 1b\n"
        "    mov %rbx, %rsp\n"
        "    mov (%rsp), %rbx\n"
        "    mov 8(%rsp), %rbp\n"
        "    add $48, %rsp\n"
        "    ret\n"
        ".size realigning_kernel, . - realigning_kernel\n");
void realigning_kernel(long rounds);

OWN_FRAME void call_kernel(void)
{
    realigning_kernel(600000000);
    sink = 1;
}

static void *do_nothing(void *argument)
{
    return argument;
}

OWN_FRAME void start_threads(void)
{
    for (int i = 0; i < 20000; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, do_nothing, NULL);
        pthread_join(thread, NULL);
    }
    sink = 2;
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "threads") == 0)
        start_threads();
    else
        call_kernel();
    return 0;
}
