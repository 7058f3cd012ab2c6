/* Follows the manifest's lists of inputs. */
#include "libsym/input/bundle/unpack.h"

#include "formats/bundle/bundle.h"
#include "libsym/input/bundle/symbols.h"
#include "libsym/input/readers.h"

#define NANOSECONDS 1000000000

struct opened_bundle {
    struct bundle bundle; /* first, so that an input's pointer to it leads here */
    struct mapped_file file;
};

static int take_member(const struct bundle *bundle, const cJSON *name, struct bytes *contents,
                       struct error *err)
{
    const struct tar_member *member = bundle_member(bundle, name);
    if (!member)
        return error_set(err, "lacks %s, or holds it as other than a plain file",
                         cJSON_IsString(name) ? cJSON_GetStringValue(name) : "a member that it needs");
    *contents = member->contents;
    return 0;
}

static int take_input(struct input *input, const cJSON *entry, struct error *err)
{
    const char *fault = json_text(entry, "compression_fault");
    if (*fault)
        input->wrapping_fault = strcmp(fault, "cut") == 0 ? WRAPPING_CUT : WRAPPING_DAMAGED;
    return take_member(input->bundle, json_item(entry, "member"), &input->file.bytes, err);
}

static int take_capture(struct input *input, struct error *err)
{
    const cJSON *entry = json_item(input->bundle->manifest, "capture");
    if (take_input(input, entry, err) || readers_recognise(input->file.bytes, &input->kind, err))
        return -1;
    if (!input_has_samples(input))
        return error_set(err, "holds no capture");
    input->lacks_parts = cJSON_IsTrue(json_item(entry, "lacks_parts"));
    uint64_t total = 0;
    for (const cJSON *name = json_first(entry, "parts"); name; name = name->next) {
        struct mapped_file part = {.status = input->file.status};
        if (take_member(input->bundle, name, &part.bytes, err))
            return -1;
        if (!vector_push(&input->parts, part))
            return error_memory(err);
        total += part.bytes.size;
        if (total > ((struct opened_bundle *)input->bundle)->file.bytes.size)
            return error_set(err, "names a member many times");
    }
    return 0;
}

/* False when memory runs out. */
static bool take_packing(struct jit_packing *packing, const cJSON *entry, struct arena *arena)
{
    size_t count = (size_t)cJSON_GetArraySize(json_item(entry, "processes"));
    struct jit_owner *owners = arena_allocate(arena, (count + 1) * sizeof *owners);
    *packing = (struct jit_packing){
        .owners = owners,
        .is_packed = true,
        .has_clock_offset = json_item(entry, "clock_offset_ns") != NULL,
        .clock_offset = manifest_integer(entry, "clock_offset_ns"),
        .tick_length = cJSON_GetNumberValue(json_item(entry, "nominal_tick_ns")),
    };
    for (const cJSON *owner = json_first(entry, "processes"); owners && owner; owner = owner->next)
        owners[packing->owner_count++] =
            (struct jit_owner){manifest_integer(owner, "pid"), manifest_integer(owner, "earlier")};
    return owners != NULL;
}

static int add_jit_files(input_list *inputs, const struct input *whole, struct bundle *bundle,
                         struct error *err)
{
    uint64_t total = 0;
    for (const cJSON *entry = json_first(bundle->manifest, "jit"); entry; entry = entry->next) {
        struct input input = {
            .path = arena_format(&bundle->arena, "%s/%s", whole->path, json_text(entry, "member")),
            .kind = strcmp(json_text(entry, "kind"), "jitdump") == 0 ? INPUT_JITDUMP : INPUT_PERF_MAP,
            .file = whole->file,
            .bundle = bundle,
        };
        int64_t modified = manifest_integer(entry, "modified_ns");
        input.file.status.st_mtim = (struct timespec){modified / NANOSECONDS, modified % NANOSECONDS};
        if (take_input(&input, entry, err))
            return -1;
        total += input.file.bytes.size;
        if (total > whole->file.bytes.size)
            return error_set(err, "names a member many times");
        if (!input.path || !take_packing(&input.packing, entry, &bundle->arena) ||
            !vector_push(inputs, input))
            return error_memory(err);
    }
    return 0;
}

/* A bundle that has lost a file would give other stacks than it was packed to give. */
static int check_symbol_files(const struct bundle *bundle, struct error *err)
{
    struct bytes unused;
    for (const cJSON *entry = json_first(bundle->manifest, "modules"); entry; entry = entry->next) {
        for (size_t i = 0; i < BINARY_ROLE_COUNT; i++) {
            const cJSON *name = json_item(entry, bundle_role_keys[i]);
            if (name && take_member(bundle, name, &unused, err))
                return -1;
        }
    }
    const cJSON *sidecar = json_item(json_item(bundle->manifest, "capture"), "sidecar");
    if (sidecar && take_member(bundle, sidecar, &unused, err))
        return -1;
    const cJSON *symbols = json_item(json_item(bundle->manifest, "kernel"), "symbols");
    return symbols ? take_member(bundle, symbols, &unused, err) : 0;
}

int unpack_inputs(input_list *inputs, const struct input *whole, struct error *err)
{
    if (whole->wrapping_fault)
        return error_set(err, "is a bundle that is cut short or damaged; copy it again");
    struct opened_bundle *opened = calloc(1, sizeof *opened);
    if (!opened)
        return error_memory(err);
    opened->file = whole->file;
    struct input capture = {.path = whole->path, .file = whole->file, .bundle = &opened->bundle};
    uint32_t count = inputs->count;
    bool ok = bundle_open(capture.bundle, whole->file.bytes, err) == 0 && take_capture(&capture, err) == 0 &&
              check_symbol_files(capture.bundle, err) == 0;
    if (ok && !vector_push(inputs, capture))
        ok = error_memory(err) == 0;
    if (ok && add_jit_files(inputs, whole, capture.bundle, err) == 0)
        return 0;
    inputs->count = count;
    vector_free(&capture.parts);
    bundle_close(&opened->bundle);
    free(opened);
    return -1;
}

void unpack_close(struct input *input)
{
    if (!input_has_samples(input))
        return;
    struct opened_bundle *opened = (struct opened_bundle *)input->bundle;
    vector_free(&input->parts);
    bundle_close(&opened->bundle);
    file_unmap(&opened->file);
    free(opened);
}
