/* No handler runs on SIGKILL, so the terminal is restored by a child, which waits for this process to let go.
 */
#include "cmd/py/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

/* The second screen, with no cursor, on which long lines are cut. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

enum {
    USUAL_HEIGHT = 24,
};

static volatile sig_atomic_t is_suspension_due;

static void note_suspension(int number)
{
    is_suspension_due = number;
}

/* `modes` is NULL if they were not changed. */
static _Noreturn void guard(int lifeline, const struct termios *modes)
{
    char nothing;
    bool ok = read(lifeline, &nothing, 1) == 0 && (!modes || tcsetattr(STDIN_FILENO, TCSANOW, modes) == 0);
    _exit(write(STDOUT_FILENO, LEAVE, strlen(LEAVE)) < 0 || !ok);
}

static int start_guardian(struct terminal *terminal, const struct termios *modes, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return error_system(err, "cannot take over the terminal");
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pid_t guardian = fork();
    if (guardian == 0) {
        close(ends[1]);
        guard(ends[0], modes);
    }
    int status = guardian < 0 ? error_system(err, "cannot take over the terminal") : 0;
    /* A signal to the whole job must not reach it. */
    if (guardian > 0)
        setpgid(guardian, guardian);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    if (status)
        close(ends[1]);
    else
        *terminal = (struct terminal){guardian, ends[1], modes != NULL};
    return status;
}

int terminal_open(struct terminal *terminal, struct error *err)
{
    struct termios modes;
    /* In the background, this suspends the job until it is brought forward. */
    tcdrain(STDOUT_FILENO);
    bool has_keys = tcgetattr(STDIN_FILENO, &modes) == 0;
    if (start_guardian(terminal, has_keys ? &modes : NULL, err))
        return -1;
    if (has_keys) {
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 0;
        modes.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    signal(SIGTSTP, note_suspension);
    return write(STDOUT_FILENO, ENTER, strlen(ENTER)) < 0 ? error_system(err, "cannot write to the terminal")
                                                          : 0;
}

char terminal_key(struct terminal *terminal)
{
    struct error ignored;
    char key = 0;
    if (!is_suspension_due)
        return terminal->has_keys && read(STDIN_FILENO, &key, 1) == 1 ? key : (char)0;
    is_suspension_due = 0;
    terminal_close(terminal);
    raise(SIGTSTP);
    return terminal_open(terminal, &ignored) ? 'q' : TERMINAL_REDRAW;
}

unsigned terminal_height(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : USUAL_HEIGHT;
}

void terminal_close(struct terminal *terminal)
{
    if (!terminal->guardian)
        return;
    close(terminal->lifeline);
    waitpid(terminal->guardian, NULL, 0);
    signal(SIGTSTP, SIG_DFL);
    *terminal = (struct terminal){0};
}
