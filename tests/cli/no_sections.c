/* ELF files whose section headers were stripped. nm and objdump give the truth, from before that. */
#include "tests/cli/cli.h"

#include <elf.h>

static void strip_section_headers(const char *name)
{
    size_t size = 0;
    Elf64_Ehdr *header = (Elf64_Ehdr *)read_file(name, &size);
    size = header->e_shoff;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    write_file(name, header, size);
}

/* `a_retired_name` would win over `current` by its length, were its version not read. */
static void build_library(const char *flags)
{
    write_text("library.c", "int puts(const char *), putchar(int);\n"
                            "int first(void) { return puts(\"a\") + putchar(1); }\n"
                            "static int hidden(int x) { return x * 3; }\n"
                            "int current(int x) { return hidden(x) + 1; }\n"
                            "__asm__(\".symver current, a_retired_name@OLD\");\n"
                            "int last(void) { return 4; }\n");
    write_text("versions", "OLD { global: a_retired_name; }; NEW { global: first; current; last; };\n");
    succeed("cc -g -shared -fPIC -Wl,--build-id,--version-script=versions %s library.c -o whole.so && "
            "cp whole.so library.so",
            flags);
    strip_section_headers("library.so");
}

static const char *name_at_symbol(const char *options, const char *symbol)
{
    return output_of("jdsym -f %s -e library.so $(nm whole.so | awk '$3 == \"%s\" { print $1 }') | head -n 1",
                     options, symbol);
}

static const char *const hash_styles[] = {"gnu", "sysv", "both"};

TEST_EACH(exports_keep_their_names, COUNT_OF(hash_styles))
{
    build_library(text("-Wl,--hash-style=%s", hash_styles[_i]));
    const char *const exports[] = {"first", "current", "last"};
    for (size_t i = 0; i < COUNT_OF(exports); i++)
        ck_assert_str_eq(name_at_symbol("", exports[i]), text("%s\n", exports[i]));
    ck_assert_str_eq(name_at_symbol("", "hidden"), "??\n");
}

static const char *const stub_layouts[] = {"", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt"};

TEST_EACH(stubs_keep_their_names, COUNT_OF(stub_layouts))
{
    build_library(stub_layouts[_i]);
    succeed("objdump -d whole.so | grep '<put[a-z]*@plt>:' >stubs");
    ck_assert_str_eq(output_of("cut -d' ' -f1 stubs | jdsym -f -e library.so | grep -v '^??:' | sort"),
                     "putchar@plt\nputs@plt\n");
    ck_assert_str_eq(output_of("cut -d' ' -f1 stubs | jdsym -f -e library.so | grep -v '^??:'"),
                     output_of("sed 's/.*<//; s/>://' stubs"));
}

TEST(the_debug_file_is_found_by_build_id)
{
    build_library("");
    succeed("mkdir symbols && objcopy --only-keep-debug whole.so symbols/other-name");
    ck_assert_str_eq(name_at_symbol("--symbol-dir symbols", "hidden"), "hidden\n");
}

TEST(a_hash_table_that_claims_too_much_gives_no_names)
{
    build_library("-Wl,--hash-style=sysv");
    succeed("objcopy --dump-section .hash=hash whole.so unused && "
            "printf '\\377\\377\\377\\17' | dd of=hash bs=1 seek=4 conv=notrunc && "
            "objcopy --update-section .hash=hash whole.so library.so");
    strip_section_headers("library.so");
    ck_assert_str_eq(name_at_symbol("", "first"), "??\n");
}

TEST(stacks_are_unwound_by_its_rules)
{
    struct recording *recording = recording_new();
    recording_copy_stacks(recording, 512);
    struct specimen app = start_app(recording);
    strip_section_headers("app");
    add_stack_sample(recording, UNDER_MAIN(app, app.leaf));
    expect_lines(fold(recording, ""), "app;_start;main;specimen_leaf 1\n");
    ck_assert_int_eq(json_integer(last_report(), "stacks.truncated"), 0);
}
