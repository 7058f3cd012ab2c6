/* Runs every registered test in a process of its own, as many at once as there are cores, and counts the
 * verdicts. */
#include "tests/support/scratch.h"
#include "tests/support/test.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_TESTS = 8192,
    TIMEOUT_SECONDS = 120,
};

struct registration {
    const TTest *test;
    int round;
};

/* In memory that the workers and the tests share. check has no verdict for a skip: a test counts its own. */
struct progress {
    atomic_size_t next_registration;
    atomic_int run;
    atomic_int failed;
    atomic_int skipped;
};

static struct registration registrations[MAX_TESTS];
static size_t registration_count;
static struct progress *progress;

void test_register(const TTest *test, int rounds)
{
    if (registration_count + (size_t)rounds > MAX_TESTS) {
        fputs("too many tests: raise MAX_TESTS\n", stderr);
        abort();
    }
    for (int round = 0; round < rounds; round++)
        registrations[registration_count++] = (struct registration){test, round};
}

_Noreturn void test_skip(const char *reason)
{
    printf("skipped %s: %s\n", tcase_name(), reason);
    fflush(stdout);
    progress->skipped++;
    _exit(EXIT_SUCCESS);
}

static int compare_places(const void *left, const void *right)
{
    const struct registration *first = left;
    const struct registration *second = right;
    int order = strcmp(first->test->file, second->test->file);
    if (order == 0)
        order = first->test->line - second->test->line;
    return order != 0 ? order : first->round - second->round;
}

static void print_failures(SRunner *runner)
{
    TestResult **failures = srunner_failures(runner);
    for (int i = 0; i < srunner_ntests_failed(runner); i++) {
        const char *file = tr_lfile(failures[i]);
        printf("FAILED %s (%s:%d): %s\n", tr_tcname(failures[i]), file ? file : "?", tr_lno(failures[i]),
               tr_msg(failures[i]));
    }
    fflush(stdout);
    free(failures);
}

/* "tests/cli/replay.c" is the suite "replay", and each test is a case, for CK_RUN_SUITE and CK_RUN_CASE. */
static void run_round(const TTest *test, int round)
{
    const char *base = basename(test->file);
    char suite_name[NAME_MAX];
    snprintf(suite_name, sizeof suite_name, "%.*s", (int)strcspn(base, "."), base);
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    if (strstr(test->file, "tests/cli/"))
        tcase_add_checked_fixture(test_case, scratch_enter, NULL);
    tcase_add_loop_test(test_case, test, round, round + 1);
    Suite *suite = suite_create(suite_name);
    suite_add_tcase(suite, test_case);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, getenv("CK_VERBOSITY") ? CK_ENV : CK_SILENT);
    print_failures(runner);
    progress->run += srunner_ntests_run(runner);
    progress->failed += srunner_ntests_failed(runner);
    srunner_free(runner);
}

static _Noreturn void work(void)
{
    for (size_t i; (i = progress->next_registration++) < registration_count;)
        run_round(registrations[i].test, registrations[i].round);
    exit(EXIT_SUCCESS);
}

/* False if some tests may not have run. */
static bool run_workers(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    for (int i = 0; i < count; i++) {
        if (fork() == 0)
            work();
    }
    bool have_all_ended_well = true;
    for (int status; wait(&status) > 0;)
        have_all_ended_well &= status == 0;
    return have_all_ended_well && progress->next_registration >= registration_count;
}

int main(void)
{
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    check_set_max_msg_size(1 << 20);
    qsort(registrations, registration_count, sizeof registrations[0], compare_places);
    scratch_set_up();
    bool is_complete = run_workers();
    scratch_tear_down();
    if (!is_complete)
        puts("FAILED a process that runs the tests ended early");
    int passed = progress->run - progress->failed - progress->skipped;
    printf("%d passed, %d failed, %d skipped\n", passed, progress->failed, progress->skipped);
    return is_complete && progress->failed == 0 && progress->run > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
