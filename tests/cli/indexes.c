/* Indexes in the GSYM format, and the symbol cache. testdata/programs/inlined.c prints its own true frames.
 */
#include "tests/cli/cli.h"

#define ASK "jdsym --relative -f -i -s $(head -n 1 truth)"

static void build_app(const char *flags)
{
    succeed("cc -O2 -g %s %s -o app && ./app >truth", flags, source_path("testdata/programs/inlined.c"));
}

static void expect_truth(const char *options)
{
    struct outcome outcome = succeed(ASK " %s", options);
    ck_assert_str_eq(outcome.output, output_of("tail -n +2 truth"));
    ck_assert_str_eq(outcome.messages, "");
}

static const char *const builds[] = {"", "-no-pie", "-gz", "-gdwarf-4 -gsplit-dwarf", "-Wl,--build-id=none"};

TEST_EACH(an_index_answers_without_its_binary, COUNT_OF(builds))
{
    build_app(builds[_i]);
    succeed("jdsym --index -e app -o app.gsym && rm -f app *.dwo");
    expect_truth("-e app.gsym");
}

static const char *const stored_indexes[] = {"llvm", "ours", "exact"};

TEST_EACH(stored_indexes_of_ours_and_of_llvm_are_read, COUNT_OF(stored_indexes))
{
    succeed("cp '%s'/* .", source_path("testdata/indexes"));
    expect_truth(text("-e %s.gsym", stored_indexes[_i]));
}

TEST(a_stripped_binary_finds_its_index_by_id)
{
    build_app("-Wl,--build-id");
    succeed("mkdir -p store/deep && jdsym --index -e app -o store/deep/any-name && strip app");
    expect_truth("-e app --symbol-dir store");
}

TEST(an_index_stands_in_for_the_binary_of_a_recording)
{
    write_plain_recording();
    succeed("mkdir store && jdsym --index -e app -o store/app.gsym && rm app");
    ck_assert_str_eq(output_of("jd2fold --symbol-dir store"), PLAIN_STACKS);
}

TEST(a_cut_index_is_refused_by_name)
{
    succeed("head -c 60 '%s' >cut.gsym", source_path("testdata/indexes/llvm.gsym"));
    expect_contains(run_expecting(1, "jdsym -e cut.gsym 0").messages, "cut.gsym: ");
}

TEST_EACH(a_cold_and_a_warm_cache_give_the_same_answers, COUNT_OF(builds))
{
    build_app(builds[_i]);
    expect_truth("-e app --symbol-cache new/cache");
    succeed("ln new/cache/*.gsym entry");
    expect_truth("-e app --symbol-cache new/cache");
    succeed("test entry -ef new/cache/*.gsym");
    succeed("seq 4096 8191 | xargs printf '%%x\\n' >all && jdsym --relative --json -i -e app <all >plain && "
            "JD2FF_SYMBOL_CACHE=new/cache jdsym --relative --json -i -e app <all | cmp - plain");
}

TEST(no_cache_is_written_unless_it_is_asked_for)
{
    write_plain_recording();
    const char *before = output_of("find . | sort");
    succeed("HOME=$PWD XDG_CACHE_HOME=$PWD jd2fold");
    ck_assert_str_eq(output_of("find . | sort"), before);
}

static const char *const damages[] = {
    "truncate -s 100 $entry",
    "truncate -s 0 $entry",
    "sed -i s/inner/wrong/ $entry",
    "cp truth $entry",
};

TEST_EACH(a_damaged_entry_is_made_anew, COUNT_OF(damages))
{
    build_app("");
    expect_truth("-e app --symbol-cache cache");
    succeed("entry=$(ls cache/*.gsym) && cp $entry sound && %s", damages[_i]);
    expect_truth("-e app --symbol-cache cache");
    succeed("cmp sound cache/*.gsym");
}

TEST(another_build_with_the_same_id_does_not_get_the_old_answers)
{
    const char *same_id = "-Wl,--build-id=0x0123456789abcdef";
    build_app(same_id);
    expect_truth("-e app --symbol-cache cache");
    succeed("{ echo; cat %s; } >inlined.c && cc -O2 -g %s inlined.c -o app && ./app >truth",
            source_path("testdata/programs/inlined.c"), same_id);
    expect_truth("-e app --symbol-cache cache");
}

TEST(parallel_jobs_share_a_cold_cache)
{
    build_app("");
    succeed("for i in 1 2 3 4 5 6 7 8; do " ASK " -e app --symbol-cache cache >out$i 2>&1 & done; wait; "
            "for out in out?; do tail -n +2 truth | cmp - $out || exit 1; done");
    ck_assert_str_eq(output_of("ls -A cache | wc -l"), "1\n");
}

TEST(the_longest_unused_entries_make_room_and_other_files_stay)
{
    build_app("");
    succeed("mkdir cache && cd cache && truncate -s 700K 0000000000000001.gsym 0000000000000002.gsym "
            "notes.gsym && "
            "touch -d 2020-01-01 *2.gsym notes.gsym");
    succeed("JD2FF_SYMBOL_CACHE_MB=1 " ASK " -e app --symbol-cache cache");
    succeed("cd cache && test -f *01.gsym && test ! -f 0000000000000002.gsym && test -f notes.gsym");
}

TEST(the_entry_of_a_private_binary_is_private)
{
    build_app("");
    succeed("chmod 700 app && umask 022 && " ASK " -e app --symbol-cache cache");
    ck_assert_str_eq(output_of("stat -c %%a cache/*.gsym"), "600\n");
}
