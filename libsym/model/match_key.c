/* Strips from a spelling what a rebuild, an upgrade or another checkout changes. */
#include "libsym/model/match_key.h"

#include <ctype.h>

#include "formats/base/text.h"
#include "libsym/native/clones.h"

static void remove_range(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

static void drop_folder(char *path)
{
    remove_range(path, text_base_name(path));
}

static void drop_position(char *text)
{
    for (char *colon = strrchr(text, ':'); colon; colon = strrchr(text, ':')) {
        if (!colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
            return;
        *colon = '\0';
    }
}

/* A version is digits joined by dots, or after a dash: libpython3.14.so.1.0, libc-2.31.so. */
static void drop_version(char *module)
{
    char *library = strstr(module, ".so.");
    if (library)
        remove_range(library + strlen(".so"), "]");
    for (char *at = module; *at;) {
        size_t digits = strspn(at + 1, "0123456789");
        if (!digits || (*at != '.' && *at != '-')) {
            at++;
            continue;
        }
        const char *end = at + 1 + digits;
        while (*at != '-' && at > module && isdigit((unsigned char)at[-1]))
            at--;
        remove_range(at, end);
    }
}

/* The line in {lambda:12} moves when the file is edited. */
static void drop_class_lines(char *name)
{
    char *out = name;
    for (const char *at = name; *at;) {
        *out++ = *at++;
        struct bytes done = bytes_of(name, (size_t)(out - name));
        if (*at == ':' && (bytes_end_with(done, "{lambda") || bytes_end_with(done, "{unnamed type")))
            at += 1 + strspn(at + 1, "0123456789");
    }
    *out = '\0';
}

/* Only some tools mark kernel, JIT and inlined frames, and only when asked. */
static void drop_mark(char *name)
{
    if (text_ends_with(name, "_[k]") || text_ends_with(name, "_[j]") || text_ends_with(name, "_[i]"))
        name[strlen(name) - strlen("_[k]")] = '\0';
}

/* py-spy writes `name (file.py:line)`, or leaves the line out. NULL for any other spelling. */
static char *py_spy_place(char *name)
{
    char *open = strstr(name, " (");
    if (!open || !text_ends_with(open, ")"))
        return NULL;
    char *place = open + strlen(" (");
    return place[0] == '<' || strstr(place, ".py:") || text_ends_with(place, ".py)") ? place : NULL;
}

static void shorten_py_spy_place(char *place)
{
    place[strlen(place) - 1] = '\0';
    drop_position(place);
    drop_folder(place);
    memcpy(place + strlen(place), ")", sizeof ")");
}

const char *match_key(struct arena *arena, const char *label)
{
    char *key = arena_copy(arena, bytes_of_string(label));
    if (!key)
        return NULL;
    drop_mark(key);
    char *place = py_spy_place(key);
    if (key[0] == '[' && text_ends_with(key, "]")) {
        drop_version(key + 1);
    } else if (text_starts_with(key, "py::")) {
        drop_position(key);
        char *colon = strchr(key + strlen("py::"), ':');
        if (colon)
            drop_folder(colon + 1);
    } else if (text_starts_with(key, "JS:")) {
        drop_position(key);
        char *path = strchr(key, '/');
        while (path && path > key + strlen("JS:") && path[-1] != ' ')
            path--;
        if (path)
            drop_folder(path);
    } else if (place) {
        shorten_py_spy_place(place);
    } else {
        key[clones_original(bytes_of_string(key)).size] = '\0';
        drop_class_lines(key);
    }
    return key;
}
