/* A function that no unwinder can pass: it has no rules, and clears the frame pointer before it calls back.
 */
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
        "    xor %ebp, %ebp\n"
        "    call *%rdi\n"
        "    pop %rbp\n"
#endif
        "    ret\n"
        ".size call_blindly, . - call_blindly\n");
