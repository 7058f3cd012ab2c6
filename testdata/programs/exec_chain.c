/* Executes another program, which is a build of this one: exec_chain COUNT NEXT AFTER_THAT.
 * With -DPADDED, code that never runs lies where the plain build calls execve. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef PADDED
__asm__(".text\n"
        ".type never_called, @function\n"
        "never_called: .fill 600000, 1, 0\n"
        ".size never_called, . - never_called\n");
#endif

int main(int count, char **arguments)
{
    long left = count == 4 ? strtol(arguments[1], NULL, 10) : 0;
    if (left == 0)
        return 0;
    char text[24];
    snprintf(text, sizeof text, "%ld", left - 1);
    execl(arguments[2], arguments[2], text, arguments[3], arguments[2], NULL);
    return 1;
}
