/* Each binary is asked once, for all its addresses, and binaries are asked in parallel. */
#include "libsym/resolve/naming.h"

struct naming_question {
    const struct symbol *symbol;
    uint32_t module;
    uint32_t batch;
    uint32_t place; /* among its batch's addresses */
};

struct naming_batch {
    struct binary *binary; /* NULL in the batch of the modules that have none */
    bool needs_sources;
    unsigned jobs;
    VECTOR(uint64_t) addresses;
    struct source_stack *sources; /* beside the addresses, or NULL */
    struct arena arena;
    bool is_done;
};

static bool add_question(struct naming *naming, uint32_t module, uint64_t address)
{
    struct binary *binary = modules_binary(naming->modules, module);
    uint32_t row = index_map_get(&naming->batch_of_binary, (uintptr_t)binary, 0);
    if (row == NO_INDEX) {
        row = naming->batches.count;
        if (!vector_push(&naming->batches, (struct naming_batch){.binary = binary}) ||
            !index_map_put(&naming->batch_of_binary, (uintptr_t)binary, 0, row))
            return false;
    }
    struct naming_batch *batch = &naming->batches.items[row];
    const struct module *asked = &naming->modules->modules.items[module];
    /* The names in a file from `perf inject` are a JIT's, which give their own lines. */
    batch->needs_sources |= !naming->skips_sources && !asked->skips_sources && !asked->identity.is_injected;
    batch->jobs = asked->jobs ? asked->jobs : naming->jobs;
    return vector_push(&naming->questions,
                       (struct naming_question){NULL, module, row, batch->addresses.count}) &&
           vector_push(&batch->addresses, address);
}

void naming_ask(struct naming *naming, uint32_t module, uint64_t address)
{
    naming->out_of_memory = naming->out_of_memory || !add_question(naming, module, address);
}

static void answer_batch(void *context, size_t row)
{
    const struct naming *naming = context;
    struct naming_batch *batch = &naming->batches.items[row];
    batch->is_done = !batch->binary || binary_prepare_symbols(batch->binary);
    if (!batch->binary || !batch->is_done || !batch->needs_sources)
        return;
    batch->binary->wants_scopes = naming->wants_scopes;
    batch->sources = calloc(batch->addresses.count, sizeof *batch->sources);
    struct source_query query = {batch->addresses.items, batch->addresses.count, batch->jobs, &batch->arena,
                                 batch->sources};
    batch->is_done = batch->sources && binary_find_sources(batch->binary, &query);
}

/* Symbols come last, since the kernel's list may still be loading, and waiting would leave a core idle. */
static void *answer_batches(void *context)
{
    struct naming *naming = context;
    if (naming->out_of_memory)
        return NULL;
    parallel_for(naming->jobs, naming->batches.count, answer_batch, naming);
    for (uint32_t i = 0; i < naming->questions.count; i++) {
        struct naming_question *question = &naming->questions.items[i];
        uint64_t address = naming->batches.items[question->batch].addresses.items[question->place];
        question->symbol = modules_symbol_at(naming->modules, question->module, address);
    }
    return NULL;
}

void naming_start(struct naming *naming)
{
    naming->was_started = true;
    if (naming->jobs < 2 || !parallel_start(&naming->loader, answer_batches, naming))
        answer_batches(naming);
}

bool naming_finish(struct naming *naming)
{
    if (!naming->was_started)
        answer_batches(naming);
    parallel_finish(&naming->loader);
    bool ok = !naming->out_of_memory;
    for (uint32_t i = 0; i < naming->batches.count; i++) {
        arena_adopt(&naming->arena, &naming->batches.items[i].arena);
        const struct binary *binary = naming->batches.items[i].binary;
        ok &= naming->batches.items[i].is_done && !(binary && binary->names.out_of_memory);
    }
    return ok;
}

struct address_name naming_answer(const struct naming *naming, uint32_t index)
{
    const struct naming_question *question = &naming->questions.items[index];
    const struct naming_batch *batch = &naming->batches.items[question->batch];
    return (struct address_name){batch->addresses.items[question->place], question->symbol,
                                 batch->sources ? batch->sources[question->place] : (struct source_stack){0},
                                 question->module};
}

void naming_free(struct naming *naming)
{
    parallel_finish(&naming->loader);
    for (uint32_t i = 0; i < naming->batches.count; i++) {
        vector_free(&naming->batches.items[i].addresses);
        free(naming->batches.items[i].sources);
        arena_free(&naming->batches.items[i].arena);
    }
    vector_free(&naming->batches);
    vector_free(&naming->questions);
    index_map_free(&naming->batch_of_binary);
    arena_free(&naming->arena);
}
