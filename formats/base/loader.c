/* The one use of dlopen. */
#include "formats/base/loader.h"

#include <dlfcn.h>
#include <string.h>

int loader_open(const char *soname, const char *const *names, void *table, struct error *err)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    for (; library && *names; names++) {
        void *function = dlsym(library, *names);
        if (!function)
            break;
        table = mempcpy(table, &function, sizeof function);
    }
    return library && !*names ? 0 : error_limit(err, "cannot load a library that this needs: %s", dlerror());
}
