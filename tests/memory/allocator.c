/* Passes each call on to ASan's allocator if that is linked, and else to the C library's. The loader calls
 * these functions before ASan has started, so this file is built without sanitizers. */
#include "tests/memory/allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *block) __asm__("__libc_free");
__attribute__((weak)) void *asan_malloc(size_t size) __asm__("__interceptor_malloc");
__attribute__((weak)) void *asan_calloc(size_t count, size_t size) __asm__("__interceptor_calloc");
__attribute__((weak)) void *asan_realloc(void *block, size_t size) __asm__("__interceptor_realloc");
__attribute__((weak)) void *asan_memalign(size_t alignment, size_t size) __asm__("__interceptor_memalign");
__attribute__((weak)) void asan_free(void *block) __asm__("__interceptor_free");
__attribute__((weak)) size_t asan_bytes_in_use(void) __asm__("__sanitizer_get_current_allocated_bytes");

static atomic_long countdown;
static atomic_long blocks;
static struct refusal *last_refusal;

void allocator_refuse(long number, struct refusal *refusal)
{
    /* The first backtrace loads the unwinder, which allocates. */
    void *caller;
    countdown = 0;
    backtrace(&caller, 1);
    last_refusal = refusal;
    countdown = number;
}

long allocator_in_use(void)
{
    return asan_bytes_in_use ? (long)asan_bytes_in_use() : blocks;
}

/* libarchive aborts when some of its allocations fail, and so does ASan when it starts a thread. */
static bool is_spared(void *caller, const struct refusal *refusal)
{
    Dl_info place;
    for (int i = 0; i < refusal->depth; i++) {
        if (dladdr(refusal->callers[i], &place) && place.dli_sname &&
            strcmp(place.dli_sname, "pthread_getattr_np") == 0)
            return true;
    }
    return dladdr(caller, &place) && strstr(place.dli_fname, "/libarchive.");
}

static bool refuses(void *caller)
{
    if (countdown <= 0 || --countdown != 0)
        return false;
    last_refusal->has_happened = true;
    last_refusal->depth = backtrace(last_refusal->callers, sizeof last_refusal->callers / sizeof(void *));
    if (is_spared(caller, last_refusal))
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block)
{
    blocks += block != NULL;
    return block;
}

void *malloc(size_t size)
{
    if (refuses(__builtin_return_address(0)))
        return NULL;
    return counted(asan_malloc ? asan_malloc(size) : libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    if (refuses(__builtin_return_address(0)))
        return NULL;
    return counted(asan_calloc ? asan_calloc(count, size) : libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    if (size && refuses(__builtin_return_address(0)))
        return NULL;
    blocks -= block != NULL;
    return counted(asan_realloc ? asan_realloc(block, size) : libc_realloc(block, size));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (refuses(__builtin_return_address(0)))
        return ENOMEM;
    *block = counted(asan_memalign ? asan_memalign(alignment, size) : libc_memalign(alignment, size));
    return *block ? 0 : ENOMEM;
}

void free(void *block)
{
    blocks -= block != NULL;
    if (asan_free)
        asan_free(block);
    else
        libc_free(block);
}
