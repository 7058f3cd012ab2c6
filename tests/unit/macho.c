/* Mach-O files and dSYMs, against what LLVM's tools say about the fixtures. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "formats/base/text.h"
#include "libsym/native/symbol_source.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

#define DSYM "libshapes.dylib.dSYM/Contents/Resources/DWARF/libshapes.dylib"

static const char *const architectures[] = {"arm64", "x86_64", "arm64_32"};

static const char *fixture(const char *folder, const char *name)
{
    return source_path(text("testdata/macho/%s/%s", folder, name));
}

/* Returns the error, or "". */
static const char *try_open(struct binary *binary, const char *path, struct image_choice choice)
{
    struct error err = {0};
    int descriptor = open(path, O_RDONLY);
    binary_open(binary, descriptor, path, choice, &err);
    close(descriptor);
    return text("%s", err.message);
}

static const char *try_attach(struct binary *binary, const char *path)
{
    struct error err = {0};
    int descriptor = open(path, O_RDONLY);
    binary_attach(binary, BINARY_DEBUG, descriptor, path, &err);
    close(descriptor);
    return text("%s", err.message);
}

static struct binary opened(const char *path, const char *architecture)
{
    struct binary binary;
    ck_assert_str_eq(try_open(&binary, path, (struct image_choice){.architecture = architecture}), "");
    return binary;
}

static struct binary with_dsym(const char *architecture)
{
    struct binary binary = opened(fixture(architecture, "stripped.dylib"), NULL);
    ck_assert_str_eq(try_attach(&binary, fixture(architecture, DSYM)), "");
    return binary;
}

/* The name that llvm-nm's sorted list gives to an address. */
static const char *listed_name(char *list, uint64_t address, bool has_locals)
{
    const char *name = "";
    for (char *line; (line = strsep(&list, "\n")) && *line;) {
        char *rest;
        if (strtoull(line, &rest, 16) <= address)
            name = rest[1] == 'T' || has_locals ? rest + strlen(" T _") : "";
    }
    return name;
}

/* Checks every instruction, and closes the binary. */
static void expect_symbols(struct binary binary, const char *architecture, bool has_locals)
{
    const char *list = read_file(fixture(architecture, "symbols.txt"), NULL);
    char *addresses = read_file(fixture(architecture, "addresses.txt"), NULL);
    ck_assert_int_gt(count_occurrences(addresses, "\n"), 30);
    for (uint64_t address; (address = strtoull(addresses, &addresses, 16));) {
        const struct symbol *symbol =
            symbol_table_find(binary_symbols(&binary), address - binary.base_address);
        const char *name = symbol ? text("%.*s", (int)symbol->name.size, symbol->name.data) : "";
        ck_assert_str_eq(name, listed_name(text("%s", list), address, has_locals));
    }
    ck_assert_ptr_null(symbol_table_find(binary_symbols(&binary), 0));
    binary_close(&binary);
}

static void expect_frames(struct binary binary, const char *architecture)
{
    struct arena arena = {0};
    const char *all = "";
    char *addresses = read_file(fixture(architecture, "addresses.txt"), NULL);
    for (uint64_t address; (address = strtoull(addresses, &addresses, 16));) {
        uint64_t offset = address - binary.base_address;
        struct source_stack stack = {0};
        ck_assert(binary_find_sources(&binary, &(struct source_query){&offset, 1, 1, &arena, &stack}));
        all = text("%s0x%" PRIx64 "\n", all, address);
        for (uint32_t i = 0; i < stack.count; i++) {
            const struct source_frame *frame = &stack.frames[i];
            all = text("%s%s\n%s:%u:%u\n", all, frame->function, frame->file, frame->line, frame->column);
        }
        /* For the padding between functions, LLVM gives the symbol before it and no place. */
        if (stack.count == 0) {
            char *list = read_file(fixture(architecture, "symbols.txt"), NULL);
            all = text("%s%s\n??:0:0\n", all, listed_name(list, address, true));
        }
        all = text("%s\n", all);
    }
    expect_lines(all, read_file(fixture(architecture, "frames.txt"), NULL));
    ck_assert(strcmp(all, read_file(fixture(architecture, "frames.txt"), NULL)) == 0);
    arena_free(&arena);
    binary_close(&binary);
}

TEST_EACH(symbols_agree_with_llvm_nm, COUNT_OF(architectures))
{
    const char *architecture = architectures[_i];
    expect_symbols(opened(fixture(architecture, "libshapes.dylib"), architecture), architecture, true);
    expect_symbols(opened(fixture(architecture, DSYM), NULL), architecture, true);
    expect_symbols(with_dsym(architecture), architecture, true);
}

TEST_EACH(a_stripped_function_has_no_name, COUNT_OF(architectures))
{
    expect_symbols(opened(fixture(architectures[_i], "stripped.dylib"), NULL), architectures[_i], false);
}

TEST_EACH(frames_agree_with_llvm_symbolizer, COUNT_OF(architectures))
{
    expect_frames(with_dsym(architectures[_i]), architectures[_i]);
    expect_frames(opened(fixture(architectures[_i], DSYM), NULL), architectures[_i]);
}

TEST_EACH(frames_come_from_a_fat_dsym, 2)
{
    struct binary binary = opened(fixture("fat", "libshapes.dylib"), architectures[_i]);
    ck_assert_str_eq(try_attach(&binary, fixture("fat", DSYM)), "");
    expect_frames(binary, architectures[_i]);
}

TEST(a_fat_file_needs_a_choice)
{
    const char *path = fixture("fat", "libshapes.dylib");
    struct binary binary;
    expect_contains(try_open(&binary, path, (struct image_choice){0}), "x86_64 (4c4c44");
    expect_contains(try_open(&binary, path, (struct image_choice){0}), "arm64 (4c4c44");
    expect_contains(try_open(&binary, path, (struct image_choice){.architecture = "arm64e"}),
                    "no image for arm64e");
    expect_symbols(opened(path, "arm64"), "arm64", false);
}

TEST(a_uuid_chooses_an_image)
{
    size_t size;
    const char *path = fixture("fat", "libshapes.dylib");
    const char *contents = read_file(path, &size);
    struct build_id ids[3];
    const struct symbol_source *format = symbol_source_recognising(bytes_of(contents, size));
    ck_assert_uint_eq(format->list_images(bytes_of(contents, size), ids, COUNT_OF(ids)), 2);
    const char *uuid = read_file(fixture("x86_64", "uuid.txt"), NULL);
    for (size_t i = 0; i < 16; i++, uuid += 2) {
        uuid += *uuid == '-';
        ck_assert_int_eq(ids[0].data[i], hex_digit_value(uuid[0]) * 16 + hex_digit_value(uuid[1]));
    }
    struct binary binary;
    ck_assert_str_eq(try_open(&binary, path, (struct image_choice){.uuid = &ids[0]}), "");
    expect_symbols(binary, "x86_64", false);
}

TEST(a_dsym_of_another_build_is_refused)
{
    struct binary binary = opened(fixture("arm64", "stripped.dylib"), NULL);
    expect_contains(try_attach(&binary, fixture("x86_64", DSYM)), "another build");
    expect_symbols(binary, "arm64", false);
}

TEST(reads_a_fat64_file_unless_it_is_cut)
{
    size_t size;
    const char *image = read_file(fixture("arm64", "libshapes.dylib"), &size);
    const uint32_t header[] = {htobe32(0xcafebabf), htobe32(1), 0, 0, 0, htobe32(40), 0, htobe32(size), 0, 0};
    char *file = keep(malloc(sizeof header + size));
    memcpy(file, header, sizeof header);
    memcpy(file + sizeof header, image, size);
    scratch_enter();
    write_file("whole", file, sizeof header + size);
    expect_symbols(opened("whole", "arm64"), "arm64", true);
    struct binary binary;
    write_file("cut", file, size);
    expect_contains(try_open(&binary, "cut", (struct image_choice){0}), "cut short");
    write_file("thin", image, size - 64);
    expect_contains(try_open(&binary, "thin", (struct image_choice){0}), "cut short");
}

TEST(a_java_class_is_not_a_fat_file)
{
    ck_assert(!binary_is_recognised(bytes_of("\xca\xfe\xba\xbe\0\0\0\x34", 8)));
    ck_assert(binary_is_recognised(bytes_of("\xca\xfe\xba\xbe\0\0\0\x02", 8)));
}
