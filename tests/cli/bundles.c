/* jdpack, and bundles as inputs. The fixture is of version 1, and must open in every release. */
#include "tests/cli/cli.h"

#define MANIFEST "jd2ff-bundle.json"
#define SPINNING ";main;outer;spin "

static const char *fixture(void)
{
    return source_path("testdata/bundles/version-1.tar.gz");
}

/* Runs `change` among the fixture's files, and puts them in changed.tar. */
static void change_fixture(const char *change)
{
    succeed("mkdir files && cd files && tar xf '%s' && %s && tar cf ../changed.tar " MANIFEST " */",
            fixture(), change);
}

TEST(a_version_1_bundle_opens)
{
    expect_contains(output_of("jd2fold '%s'", fixture()), SPINNING);
    expect_contains(output_of("jd2fold - <'%s'", fixture()), SPINNING);
    expect_contains(output_of("jdinfo '%s'", fixture()), "version 1, by jdpack");
}

TEST(a_version_2_bundle_opens)
{
    const char *path = source_path("testdata/bundles/version-2.tar.gz");
    expect_contains(output_of("jd2fold '%s'", path), SPINNING);
    expect_contains(output_of("jdtop --lines '%s'", path), "app.c:1");
    expect_contains(output_of("jdinfo '%s'", path), "version 2, by jdpack");
}

TEST(each_compression_gives_the_same_bytes_twice_and_the_same_stacks)
{
    succeed("cp '%s'/* . && jd2fold perf.data python.jit.dump >before", source_path("testdata/cpython-3.15"));
    succeed("for e in tar tar.gz tar.zst; do for n in a b; do jdpack perf.data python.jit.dump -o $n.$e || "
            "exit 1; done; done");
    expect_contains(output_of("tar tf a.tar.gz"), MANIFEST "\ncapture/data\njit/2/python.jit.dump\n");
    succeed("rm perf.data python.jit.dump");
    succeed("for e in tar tar.gz tar.zst; do cmp a.$e b.$e && jd2fold a.$e | cmp - before || exit 1; done");
}

TEST(a_bundle_that_tar_rewrote_opens)
{
    change_fixture("true");
    expect_contains(output_of("jd2fold changed.tar"), SPINNING);
}

TEST(a_newer_version_is_named)
{
    change_fixture("echo '{\"version\": 3}' >" MANIFEST);
    expect_contains(run_expecting(1, "jd2fold changed.tar").messages, "is a bundle of version 3");
}

TEST(a_link_is_not_followed)
{
    change_fixture("mv capture/data ../outside && ln -s \"$PWD/../outside\" capture/data");
    expect_contains(run_expecting(1, "jd2fold changed.tar").messages, "lacks capture/data");
}

TEST(a_manifest_cannot_name_a_file_outside)
{
    change_fixture("cp capture/data ../outside && sed -i \"s|capture/data|$PWD/../outside|\" " MANIFEST);
    expect_contains(run_expecting(1, "jd2fold changed.tar").messages, "lacks /");
}

TEST(a_cut_bundle_is_refused)
{
    succeed("gzip -dc '%s' | head -c 4000 >cut.tar", fixture());
    expect_contains(run_expecting(1, "jd2fold cut.tar").messages, "cut short");
}

/* In the C locale, libarchive warns of each such name in a pax header. */
TEST(names_beyond_ascii_do_not_make_a_bundle_damaged)
{
    change_fixture("true");
    succeed("cd files && touch 'n\303\266tes' && LC_ALL=C.UTF-8 tar cf ../changed.tar " MANIFEST
            " && LC_ALL=C.UTF-8 tar cf ../rest.tar --format=pax --owner='j\303\274rgen:5' */ n* && tar Af "
            "../changed.tar ../rest.tar");
    expect_contains(output_of("jd2fold changed.tar"), SPINNING);
}

TEST(a_damaged_header_is_not_skipped)
{
    change_fixture("mkdir extra && touch extra/unused");
    succeed("sed -i 's|extra/unused|extra/UNUSED|' changed.tar");
    expect_contains(run_expecting(1, "jd2fold changed.tar").messages, "damaged");
}
