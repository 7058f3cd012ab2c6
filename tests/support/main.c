/* Runs every registered test in a process of its own, and counts the verdicts. */
#include "tests/support/scratch.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_TESTS = 8192,
    TIMEOUT_SECONDS = 120,
};

struct registration {
    const TTest *test;
    int rounds;
};

static struct registration registrations[MAX_TESTS];
static size_t registration_count;

/* check has no verdict for a skip, so the tests' processes count theirs in shared memory. */
static int *skipped;

void test_register(const TTest *test, int rounds)
{
    if (registration_count == MAX_TESTS) {
        fputs("too many tests: raise MAX_TESTS\n", stderr);
        abort();
    }
    registrations[registration_count++] = (struct registration){test, rounds};
}

_Noreturn void test_skip(const char *reason)
{
    printf("skipped %s: %s\n", tcase_name(), reason);
    fflush(stdout);
    ++*skipped;
    _exit(EXIT_SUCCESS);
}

static int compare_places(const void *left, const void *right)
{
    const TTest *first = ((const struct registration *)left)->test;
    const TTest *second = ((const struct registration *)right)->test;
    int order = strcmp(first->file, second->file);
    return order != 0 ? order : first->line - second->line;
}

/* "tests/cli/replay.c" is the suite "replay". check borrows the name for the whole run. */
static const char *suite_name_of(const char *file)
{
    static char names[MAX_TESTS][64];
    static size_t count;
    const char *slash = strrchr(file, '/');
    const char *base = slash ? slash + 1 : file;
    snprintf(names[count], sizeof names[count], "%.*s", (int)strcspn(base, "."), base);
    return names[count++];
}

/* Each test is a case of its own, so that CK_RUN_CASE picks one. */
static void add_tests(SRunner *runner)
{
    Suite *suite = NULL;
    const char *file = "";
    qsort(registrations, registration_count, sizeof registrations[0], compare_places);
    for (size_t i = 0; i < registration_count; i++) {
        const TTest *test = registrations[i].test;
        if (strcmp(test->file, file) != 0) {
            file = test->file;
            suite = suite_create(suite_name_of(file));
            srunner_add_suite(runner, suite);
        }
        TCase *test_case = tcase_create(test->name);
        tcase_set_timeout(test_case, TIMEOUT_SECONDS);
        if (strstr(file, "tests/cli/"))
            tcase_add_checked_fixture(test_case, scratch_enter, NULL);
        tcase_add_loop_test(test_case, test, 0, registrations[i].rounds);
        suite_add_tcase(suite, test_case);
    }
}

static void print_failures(SRunner *runner)
{
    TestResult **failures = srunner_failures(runner);
    for (int i = 0; i < srunner_ntests_failed(runner); i++) {
        const char *file = tr_lfile(failures[i]);
        printf("FAILED %s (%s:%d): %s\n", tr_tcname(failures[i]), file ? file : "?", tr_lno(failures[i]),
               tr_msg(failures[i]));
    }
    free(failures);
}

int main(void)
{
    skipped = mmap(NULL, sizeof *skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (skipped == MAP_FAILED) {
        perror("mmap");
        return EXIT_FAILURE;
    }
    check_set_max_msg_size(1 << 20);
    SRunner *runner = srunner_create(NULL);
    add_tests(runner);
    scratch_set_up();
    srunner_run_all(runner, getenv("CK_VERBOSITY") ? CK_ENV : CK_SILENT);
    scratch_tear_down();
    print_failures(runner);

    int total = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    printf("%d passed, %d failed, %d skipped\n", total - failed - *skipped, failed, *skipped);
    srunner_free(runner);
    return failed == 0 && total > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
