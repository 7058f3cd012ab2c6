/* A function that no unwinder can pass: it has no rules, and before it calls back it clears the frame pointer
 * and disguises the stack pointer, so that none can be derived. */
__asm__(".text\n"
        ".globl call_blindly\n"
        ".type call_blindly, %function\n"
        "call_blindly:\n"
#ifdef __aarch64__
        "    stp x29, x30, [sp, -16]!\n"
        "    mov x29, 0\n"
        "    blr x0\n"
        "    ldp x29, x30, [sp], 16\n"
#else
        "    push %rbp\n"
        "    push %rbx\n"
        "    mov %rsp, %rbx\n"
        "    not %rbx\n"
        "    and $-64, %rsp\n"
        "    xor %ebp, %ebp\n"
        "    call *%rdi\n"
        "    not %rbx\n"
        "    mov %rbx, %rsp\n"
        "    pop %rbx\n"
        "    pop %rbp\n"
#endif
        "    ret\n"
        ".size call_blindly, . - call_blindly\n");
