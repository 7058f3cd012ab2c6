/* Runs code that is no longer where its file was mapped. With -DLIBRARY it is libspin.so, which the program
 * loads. The argument is one of:
 *   program   a page of the program is replaced by an anonymous copy, as loaders for huge pages do
 *   library   the same for the library, whose other code runs afterwards
 *   unloaded  the library is unloaded, and a JIT takes its place
 *   memfd     the library is loaded from memory */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#define PAGE 4096
#define SPIN(name)                                                                                           \
    __attribute__((noinline, aligned(PAGE))) void name(void)                                                 \
    {                                                                                                        \
        for (volatile long i = 0; i < 100000000; i++) {                                                      \
        }                                                                                                    \
    }

#ifdef LIBRARY
SPIN(spin_in_library)
SPIN(spin_afterwards)
#else
SPIN(spin_in_program)

typedef void function(void);

__attribute__((aligned(PAGE))) static void *copy_page(function *code)
{
    void *copy = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memcpy(copy, code, PAGE);
}

static void run_in_place_of(function *code, void *copy)
{
    mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code);
    mprotect(code, PAGE, PROT_READ | PROT_EXEC);
    code();
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "program";
    if (strcmp(mode, "program") == 0) {
        run_in_place_of(spin_in_program, copy_page(spin_in_program));
        return 0;
    }
    char path[PAGE] = "./libspin.so";
    if (strcmp(mode, "memfd") == 0) {
        int memory = memfd_create("spin", 0);
        sendfile(memory, open(path, O_RDONLY), NULL, 1 << 20);
        snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
    }
    void *library = dlopen(path, RTLD_NOW);
    function *spin = dlsym(library, "spin_in_library");
    void *copy = copy_page(spin);
    if (strcmp(mode, "unloaded") == 0)
        dlclose(library);
    if (strcmp(mode, "memfd") == 0)
        spin();
    else
        run_in_place_of(spin, copy);
    if (strcmp(mode, "library") == 0)
        ((function *)dlsym(library, "spin_afterwards"))();
    return 0;
}
#endif
