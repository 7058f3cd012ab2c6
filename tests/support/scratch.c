/* Where tests find things, and the empty folder that a test works in. */
#include "tests/support/scratch.h"

#include "tests/support/text.h"

#include <check.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *source_root;
static const char *build_root;
static const char *scratch_root;

void scratch_set_up(void)
{
    const char *temporary = getenv("TMPDIR");
    source_root = keep(getcwd(NULL, 0));
    build_root = dirname(dirname(keep(realpath("/proc/self/exe", NULL))));
    scratch_root = mkdtemp(text("%s/jd2ff-test-XXXXXX", temporary ? temporary : "/tmp"));
    if (!scratch_root) {
        perror("cannot make a scratch folder");
        exit(EXIT_FAILURE);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void scratch_tear_down(void)
{
    enum {
        OPEN_FOLDERS = 16
    };
    if (getenv("KEEP_SCRATCH"))
        printf("scratch folders are in %s\n", scratch_root);
    else
        nftw(scratch_root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void scratch_enter(void)
{
    const char *folder = mkdtemp(text("%s/XXXXXX", scratch_root));
    ck_assert_msg(folder && chdir(folder) == 0, "cannot make a folder in %s", scratch_root);
}

const char *scratch_path(const char *relative)
{
    return text("%s/%s", (char *)keep(getcwd(NULL, 0)), relative);
}

const char *source_path(const char *relative)
{
    return text("%s/%s", source_root, relative);
}

const char *build_path(const char *relative)
{
    return text("%s/%s", build_root, relative);
}
