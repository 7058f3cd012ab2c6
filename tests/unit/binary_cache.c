/* Which binaries the cache takes for one. */
#include <fcntl.h>
#include <unistd.h>

#include "libsym/native/binary_cache.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

static struct binary *share(struct binary_cache *cache, const char *path)
{
    struct binary binary;
    struct error err;
    int descriptor = open(path, O_RDONLY);
    ck_assert_int_eq(binary_open(&binary, descriptor, path, (struct image_choice){0}, &err), 0);
    close(descriptor);
    return binary_cache_share(cache, &binary, false);
}

TEST(split_dwarf_is_shared_only_by_modules_at_one_path)
{
    struct binary_cache cache = {0};
    scratch_enter();
    succeed("mkdir a b && cd a && cc -g -gsplit-dwarf %s -o app && ln app ../b",
            source_path("testdata/programs/inlined.c"));
    struct binary *first = share(&cache, "a/app");
    ck_assert_ptr_eq(share(&cache, "a/app"), first);
    ck_assert_ptr_ne(share(&cache, "b/app"), first);
    binary_cache_free(&cache);
}
