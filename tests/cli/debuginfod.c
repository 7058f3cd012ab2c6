/* --debuginfod, with a folder for a server. */
#include "tests/cli/cli.h"

#include <string.h>

/* Leaves the specimen only on the server, as a binary of 1 MB and as a smaller debug file. */
static const char *fold_from_server(const char *settings)
{
    write_plain_recording();
    succeed("folder=server/buildid/$(readelf -n app | sed -n 's/.*Build ID: //p') && mkdir -p $folder && "
            "cp app $folder/debuginfo && truncate -s 1M app && mv app $folder/executable");
    const char *stacks =
        output_of("export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache %s; "
                  "jd2fold --debuginfod --report report.json",
                  settings);
    if (strstr(read_file("report.json", NULL), "cannot be started: Function not implemented"))
        test_skip("this libdebuginfod was built as a dummy, as conda-forge's is");
    return stacks;
}

TEST(a_served_binary_names_its_frames)
{
    ck_assert_str_eq(fold_from_server("DEBUGINFOD_TIMEOUT=0"), PLAIN_STACKS);
    expect_warnings("");
}

/* When it refuses a file, libdebuginfod 0.188 leaks a buffer of its own dprintf. */
TEST(a_file_that_is_too_large_does_not_end_the_search)
{
    const char *settings = "DEBUGINFOD_MAXSIZE=500000 ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0";
    expect_contains(fold_from_server(settings), ";main;specimen_leaf 3\n");
    expect_contains(warning_message(last_report(), "symbol-search-incomplete"), "DEBUGINFOD_MAXSIZE");
}

TEST(blanks_name_no_server)
{
    fold_from_server("DEBUGINFOD_URLS=' '");
    expect_contains(warning_message(last_report(), "symbol-search-incomplete"), "names no server");
}
