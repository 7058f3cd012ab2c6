/* Who may write and read an output, and outputs that are descriptors or links. Root runs every test. An
 * ordinary user skips those that need a file of another user. */
#include "tests/cli/cli.h"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST_ATTRIBUTE "system.posix_acl_access"
#define STRANGER "4711"

/* From here on, root's commands have an ordinary user's rights: those of the files' owner and no more. */
static void drop_privileges(void)
{
    if (geteuid() != 0)
        return;
    ck_assert_msg(prctl(PR_SET_SECUREBITS, SECBIT_NOROOT, 0, 0, 0) == 0, "root cannot give up its rights");
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
    run_expecting(1, "touch probe && chmod 0 probe && cat probe");
    unlink("probe");
}

static void need_root(void)
{
    if (geteuid() != 0)
        test_skip("only root can make a file of another user");
}

static void write_inputs(void)
{
    umask(022);
    write_plain_recording();
    write_text("map", map_line(0, "compiled"));
    struct dump *dump = dump_new(FIRST_PID);
    dump_load(dump, 1, SLOT(0), SLOT_SIZE, "compiled");
    dump_write(dump, "dump");
    succeed("chmod 644 perf.data && chmod 755 app && gzip -dc '%s' >core",
            source_path("testdata/python/3.11.core.gz"));
}

/* The owner may write, the stranger may read, and the group may not, though the mode shows 640. */
static void set_access_list(const char *path, const char *attribute)
{
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } list = {{POSIX_ACL_XATTR_VERSION},
              {{ACL_USER_OBJ, ACL_READ | ACL_WRITE, 0},
               {ACL_USER, ACL_READ, 4711},
               {ACL_GROUP_OBJ, 0, 0},
               {ACL_MASK, ACL_READ, 0},
               {ACL_OTHER, 0, 0}}};
    if (setxattr(path, attribute, &list, sizeof list, 0))
        test_skip("the file system of TMPDIR has no access lists");
}

static const char *const writers[] = {
    "jd2ff -o",
    "jd2fold -o",
    "jd2pprof -o",
    "jd2svg -o",
    "jdtop -o",
    "jdinfo -o",
    "jdfix dump -o",
    "jdsym -e map 7f0000000001 -o",
    "jdpack -o",
    "jdpy dump --core core -o",
    "jdtop -o /dev/null --report",
    "jd2ff --each perf.data --out-dir all --report",
};

TEST_EACH(every_output_can_be_a_descriptor, COUNT_OF(writers))
{
    write_inputs();
    succeed("%s plain -q && { echo before; cat plain; echo after; } >expected", writers[_i]);
    succeed("{ echo before >&2; %s /dev/stderr -q; echo after >&2; } 2>log; cmp log expected", writers[_i]);
}

static const char *const descriptors[] = {
    "/dev/stdout",  "/dev/stderr", "/dev/fd/1", "/dev/fd/7", "/proc/self/fd/7", "/proc/thread-self/fd/2",
    "/dev//fd/./7", "link",        "deep/link", "list/7",    "/proc/$$/fd/7",
};

TEST_EACH(the_log_behind_a_descriptor_is_kept, COUNT_OF(descriptors))
{
    write_inputs();
    succeed("ln -s /dev/fd/7 link && mkdir deep && ln -s ../link deep/link && ln -s /dev/fd list");
    succeed("echo before >log; exec >>log 2>&1 7>&1; jd2fold -q -o %s; echo after", descriptors[_i]);
    ck_assert_str_eq(read_file("log", NULL), "before\n" PLAIN_STACKS "after\n");
}

TEST(two_descriptors_may_share_a_log_but_a_file_may_not)
{
    write_inputs();
    succeed(
        "jd2fold -q --report report.json -o stacks && jd2fold -q -o /dev/stdout --report /dev/stderr >log "
        "2>&1 && cat stacks report.json | cmp - log");
    expect_contains(run_expecting(2, "jd2fold --report log >log").messages, "cannot both go");
    expect_contains(run_expecting(2, "ln -s new link && jd2fold --report link -o new").messages,
                    "cannot both go");
    expect_contains(run_expecting(2, "jd2fold -o /dev/fd/7 7>>perf.data").messages, "is an input");
    expect_contains(run_expecting(2, "jd2ff --open -o /dev/fd/7 7>log").messages, "--open needs");
}

TEST(a_descriptor_must_be_given_and_writable)
{
    write_inputs();
    write_text("kept", "old");
    expect_contains(run_expecting(1, "jd2fold -o /dev/fd/7 7<kept").messages, "/dev/fd/7: cannot write");
    ck_assert_str_eq(read_file("kept", NULL), "old");
    /* The report's file is the first that the tool opens, and takes the lowest free number. */
    expect_contains(run_expecting(1, "jd2fold --report report.json -o /dev/fd/3 3>&-").messages,
                    "/dev/fd/3: cannot write");
}

TEST(a_link_is_written_through)
{
    write_inputs();
    succeed("mkdir a b && ln -s ../b/second a/first && ln -s stacks b/second");
    for (int round = 0; round < 2; round++) {
        succeed("jd2fold -o a/first && test -L a/first && test -L b/second");
        ck_assert_str_eq(read_file("b/stacks", NULL), PLAIN_STACKS);
        write_text("b/stacks", "old");
    }
    expect_contains(run_expecting(1, "ln -s loop loop && jd2fold -o loop").messages, "loop: cannot write");
    run_expecting(1, "ln -s absent/file lost && jd2fold -o lost");
    succeed("test -L loop && test -L lost");
}

TEST(a_strangers_link_in_a_shared_folder_is_not_followed)
{
    need_root();
    write_inputs();
    succeed("mkdir -m 1777 shared && ln -s ../new shared/link && chown -h " STRANGER " shared/link");
    expect_contains(run_expecting(1, "jd2fold -o shared/link").messages, "Permission denied");
    ck_assert(!file_exists("new"));
}

TEST_EACH(an_output_that_the_user_may_not_write_is_refused, COUNT_OF(writers))
{
    write_inputs();
    succeed("echo old >kept && chmod 444 kept && mkdir -m 555 closed");
    drop_privileges();
    expect_contains(run_expecting(1, "%s kept", writers[_i]).messages,
                    "kept: cannot write: Permission denied");
    expect_contains(run_expecting(1, "%s closed/new", writers[_i]).messages, "Permission denied");
    ck_assert_str_eq(read_file("kept", NULL), "old\n");
}

TEST(the_refusal_comes_before_the_work)
{
    succeed("touch kept && chmod 444 kept");
    drop_privileges();
    expect_contains(run_expecting(1, "jdpy record -o kept -- touch started").messages, "kept: cannot write");
    ck_assert(!file_exists("started"));
}

TEST(a_replaced_file_keeps_its_mode)
{
    write_inputs();
    drop_privileges();
    ck_assert_str_eq(output_of("for mode in 600 640 666 200; do touch out; chmod $mode out; jd2fold -o out; "
                               "stat -c %%a out; done"),
                     "600\n640\n666\n200\n");
}

TEST(a_replaced_file_keeps_its_access_list)
{
    write_inputs();
    write_text("out", "old");
    set_access_list("out", ACCESS_LIST_ATTRIBUTE);
    ck_assert_str_eq(output_of("jd2fold -o out && stat -c %%a out"), "640\n");
    ck_assert_int_gt(getxattr("out", ACCESS_LIST_ATTRIBUTE, NULL, 0), 0);
}

TEST(a_replaced_file_keeps_its_owner_where_that_is_allowed)
{
    need_root();
    write_inputs();
    succeed("touch a b && chown " STRANGER ":4712 a b && chmod 440 a && chmod 662 b");
    ck_assert_str_eq(output_of("jd2fold -o a && stat -c '%%u:%%g %%a' a"), STRANGER ":4712 440\n");
    drop_privileges();
    /* What the old group could read, the new one may not. */
    ck_assert_str_eq(output_of("jd2fold -o b && stat -c '%%u %%a' b"), "0 622\n");
    ck_assert_str_eq(read_file("b", NULL), PLAIN_STACKS);
}

static const struct {
    const char *command;
    const char *mode;
} packings[] = {
    {"jdpack -o out", "644"},
    {"umask 077; jdpack -o out", "600"},
    {"chmod 600 perf.data; jdpack -o out", "600"},
    {"chmod 640 perf.data; jdpack -o out", "640"},
    {"chmod 604 perf.data; jdpack -o out", "600"},
    {"chmod 600 perf.data; gzip perf.data; jdpack perf.data.gz -o out", "600"},
    {"chmod 600 perf.data; jdpack -o out.gz; mv out.gz out", "600"},
    {"chmod 600 perf.data; jdpack -o out - <perf.data", "600"},
    {"cat perf.data | jdpack -o out -", "600"},
    {"cat perf.data | TMPDIR=absent jdpack -o out -", "600"},
    {"chmod 700 app; jdpack -o out", "600"},
    {"chmod 600 map; jdpack perf.data map -o out", "600"},
    {"echo '1 T _text' >kallsyms; chmod 600 kallsyms; jdpack --kallsyms kallsyms -o out", "600"},
    {"mkdir -m 750 run; mv perf.data run/data; jdpack run -o out", "640"},
    {"chmod 600 perf.data; touch out; chmod 666 out; jdpack -o out", "600"},
    {"touch out; chmod 600 out; jdpack -o out", "600"},
    {"chmod 600 perf.data; jdpack -o - >out", "600"},
    {"chmod 640 perf.data; jdpack -o /dev/fd/7 7>out", "640"},
    {"jdpack -o first; chmod 600 first; jdpack first -o out", "600"},
};

TEST_EACH(a_bundle_is_no_more_readable_than_what_it_holds, COUNT_OF(packings))
{
    write_inputs();
    drop_privileges();
    ck_assert_str_eq(output_of("set -e; %s; stat -c %%a out", packings[_i].command),
                     text("%s\n", packings[_i].mode));
    ck_assert_str_eq(output_of("rm app && jd2fold out"), PLAIN_STACKS);
}

TEST(a_bundle_is_not_shown_to_another_group_or_owner)
{
    need_root();
    write_inputs();
    succeed("chown 4712:4712 perf.data && chmod 640 perf.data && touch theirs owners && chown " STRANGER
            " theirs && chown 4712:4712 owners");
    ck_assert_str_eq(output_of("for f in new theirs owners; do jdpack -o $f; stat -c '%%u %%a' $f; done"),
                     "0 600\n0 600\n4712 640\n");
    succeed("chown 0 perf.data && : >theirs && chown " STRANGER " theirs && chmod 666 theirs");
    drop_privileges();
    expect_contains(run_expecting(1, "jdpack -o - >theirs").messages, "its mode cannot be changed");
    ck_assert_str_eq(read_file("theirs", NULL), "");
}

TEST(an_access_list_does_not_widen_a_bundle)
{
    write_inputs();
    succeed("chmod 640 perf.data && mkdir shared");
    set_access_list("shared", "system.posix_acl_default");
    ck_assert_str_eq(output_of("jdpack -o shared/out && stat -c %%a shared/out"), "600\n");
    set_access_list("perf.data", ACCESS_LIST_ATTRIBUTE);
    ck_assert_str_eq(output_of("jdpack -o out && stat -c %%a out"), "600\n");
}

TEST(tar_extracts_private_files)
{
    write_inputs();
    succeed("jdpack -o out && mkdir files && tar xf out -C files");
    ck_assert_str_eq(output_of("find files -type f -printf '%%m\\n' | sort -u"), "600\n");
}
