/* Turns an image's addresses into those of its objects, and asks the DWARF source about each object. */
#include <stdatomic.h>
#include <sys/param.h>

#include "formats/base/sort.h"
#include "libsym/native/debug_map_parts.h"
#include "libsym/native/symbol_source.h"

enum {
    FEWEST_OBJECTS_A_THREAD = 4,
};

struct question {
    uint64_t object; /* the address of its loaded_object */
    uint32_t function;
    size_t position; /* in the query */
};

struct batch {
    struct debug_map *map;
    VECTOR(struct question) questions; /* by object */
    VECTOR(uint32_t) starts;           /* of each object's questions, and then their end */
    uint64_t *addresses;               /* in the objects; these are beside the questions */
    struct source_stack *stacks;
    unsigned jobs; /* for one object */
    atomic_size_t next_object;
    atomic_bool out_of_memory;
    struct arena arenas[MAX_JOBS];
};

bool debug_map_open(struct debug_map **result, const struct macho_image *image)
{
    struct debug_map *map = calloc(1, sizeof *map);
    bool ok = map && stabs_read(image, &map->stabs);
    bool has_map = ok && map->stabs.objects.count;
    if (has_map) {
        map->image = image;
        map->objects = calloc(map->stabs.objects.count, sizeof *map->objects);
        ok = has_map = map->objects != NULL;
    }
    if (!has_map)
        debug_map_close(map);
    *result = has_map ? map : NULL;
    return ok;
}

/* Of functions that the linker folded into one, that whose name is shown gives the lines. */
static uint32_t choose_alias(const struct debug_map *map, const symbol_table *symbols, uint32_t first,
                             uint32_t end)
{
    const struct stabs_function *stabs = map->stabs.functions.items;
    const struct symbol *shown =
        end - first > 1 ? symbol_table_find(symbols, stabs[first].address - map->image->base_address) : NULL;
    for (uint32_t i = first; shown && i < end; i++) {
        if (bytes_equal(macho_source_name(stabs[i].name), shown->name))
            return i;
    }
    return first;
}

static bool list_functions(struct debug_map *map, const symbol_table *symbols)
{
    const struct stabs_function *stabs = map->stabs.functions.items;
    map->has_listed_functions = true;
    for (uint32_t i = 0; i < map->stabs.objects.count; i++)
        map->objects[i].first_function = NO_INDEX;
    for (uint32_t first = 0, end; first < map->stabs.functions.count; first = end) {
        end = vector_count_up_to(&map->stabs.functions, stabs[first].address);
        uint32_t stab = choose_alias(map, symbols, first, end);
        struct mapped_object *object = &map->objects[stabs[stab].object];
        if (end < map->stabs.functions.count &&
            stabs[stab].code.size > stabs[end].address - stabs[stab].address) {
            map->stabs.is_damaged = true;
            continue;
        }
        if (!vector_push(&map->functions,
                         (struct mapped_function){stabs[stab].address, 0, stab, object->first_function}))
            return false;
        object->first_function = map->functions.count - 1;
    }
    return true;
}

static const struct stabs_function *stab_of(const struct debug_map *map, uint32_t function)
{
    return &map->stabs.functions.items[map->functions.items[function].stab];
}

static bool add_question(struct batch *batch, uint64_t address, size_t position)
{
    struct debug_map *map = batch->map;
    uint32_t function = vector_count_up_to(&map->functions, address) - 1;
    const struct stabs_function *stab = function == NO_INDEX ? NULL : stab_of(map, function);
    if (!stab || address - stab->address >= stab->code.size)
        return true;
    struct mapped_object *object = &map->objects[stab->object];
    if (!object->was_sought)
        debug_map_choose(map, stab->object);
    map->has_news |= !object->was_sought && !object->loaded;
    object->was_sought = true;
    return !object->loaded ||
           vector_push(&batch->questions, (struct question){(uintptr_t)object->loaded, function, position});
}

static bool list_questions(struct batch *batch, const struct source_query *query)
{
    uint64_t base = batch->map->image->base_address;
    bool ok = true;
    for (size_t i = 0; ok && i < query->count; i++)
        ok = query->stacks[i].count || add_question(batch, base + query->addresses[i], i);
    batch->addresses = calloc((size_t)batch->questions.count + 1, sizeof *batch->addresses);
    batch->stacks = calloc((size_t)batch->questions.count + 1, sizeof *batch->stacks);
    ok = ok && batch->addresses && batch->stacks && vector_sort_by_key(&batch->questions);
    const struct question *questions = batch->questions.items;
    for (uint32_t i = 0; ok && i < batch->questions.count; i++) {
        const struct mapped_function *function = &batch->map->functions.items[questions[i].function];
        batch->addresses[i] =
            base + query->addresses[questions[i].position] - function->address + function->address_in_object;
        if (i == 0 || questions[i].object != questions[i - 1].object)
            ok = vector_push(&batch->starts, i);
    }
    return ok && vector_push(&batch->starts, batch->questions.count);
}

static void ask_objects(void *context, size_t thread)
{
    struct batch *batch = context;
    for (size_t group; (group = batch->next_object++) + 1 < batch->starts.count;) {
        uint32_t first = batch->starts.items[group];
        const struct stabs_function *stab = stab_of(batch->map, batch->questions.items[first].function);
        struct source_query query = {batch->addresses + first, batch->starts.items[group + 1] - first,
                                     batch->jobs, &batch->arenas[thread], batch->stacks + first};
        if (!native_dwarf_source.find_frames(&batch->map->objects[stab->object].loaded->binary, &query))
            batch->out_of_memory = true;
    }
}

/* An object's line table runs on through padding, and through functions that have no DWARF, with the line
 * before them. Only an assembler gives lines and no functions. */
static bool is_of_its_function(const struct debug_map *map, uint32_t function, struct source_stack stack)
{
    struct bytes source = map->stabs.objects.items[stab_of(map, function)->object].source;
    return (stack.count && stack.frames[stack.count - 1].function) || bytes_end_with(source, ".s") ||
           bytes_end_with(source, ".S");
}

static bool answer(struct batch *batch, const struct source_query *query)
{
    size_t threads =
        MAX(1, MIN(MIN(query->jobs, MAX_JOBS), (batch->starts.count - 1) / FEWEST_OBJECTS_A_THREAD));
    batch->jobs = threads == 1 ? query->jobs : 1;
    parallel_for(query->jobs, threads, ask_objects, batch);
    for (size_t i = 0; i < threads; i++)
        arena_adopt(query->arena, &batch->arenas[i]);
    struct debug_map *map = batch->map;
    for (uint32_t i = 0; i < batch->questions.count; i++) {
        const struct question *question = &batch->questions.items[i];
        struct mapped_object *object = &map->objects[stab_of(map, question->function)->object];
        if (is_of_its_function(map, question->function, batch->stacks[i]))
            query->stacks[question->position] = batch->stacks[i];
        map->has_news |= !object->damage && object->loaded->binary.sources_problem;
        object->damage = object->loaded->binary.sources_problem;
    }
    return !batch->out_of_memory;
}

bool debug_map_find_frames(struct debug_map *map, struct binary *binary, const struct source_query *query)
{
    const symbol_table *symbols = binary_symbols(binary);
    struct batch batch = {.map = map};
    bool ok = symbols && !map->out_of_memory && (map->has_listed_functions || list_functions(map, symbols)) &&
              list_questions(&batch, query) && answer(&batch, query);
    if (ok && (map->has_news || (map->stabs.is_damaged && !map->problem)))
        map->problem = debug_map_describe_problems(map);
    map->has_news = false;
    if (map->problem)
        binary->sources_problem = map->problem;
    vector_free(&batch.questions);
    vector_free(&batch.starts);
    free(batch.addresses);
    free(batch.stacks);
    map->out_of_memory |= !ok || map->arena.out_of_memory;
    return !map->out_of_memory;
}

void debug_map_close(struct debug_map *map)
{
    if (!map)
        return;
    for (uint32_t i = 0; i < map->files.count; i++)
        debug_map_close_file(map->files.items[i]);
    stabs_free(&map->stabs);
    free(map->objects);
    vector_free(&map->functions);
    vector_free(&map->files);
    vector_free(&map->namesakes);
    vector_free(&map->archive);
    arena_free(&map->arena);
    free(map);
}
