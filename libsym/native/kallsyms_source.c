/* kallsyms as a symbol source: one list serves the kernel and all its modules. */
#include "libsym/native/modules.h"
#include "libsym/native/symbol_source.h"

enum {
    LONGEST_KERNEL_MODULE_NAME = 64,
};

static const struct provider *provider_of_kernel(const struct module_table *table)
{
    for (uint32_t i = 0; i < table->providers.count && !table->options->kallsyms; i++) {
        if (table->providers.items[i].load_kernel)
            return &table->providers.items[i];
    }
    return NULL;
}

/* The table borrows the list of the conversion before, and modules_free gives it back. */
static void *load_from_machine(void *context)
{
    struct module_table *table = context;
    struct binary_cache *cache = table->options->cache;
    if (cache) {
        table->kernel = cache->kernel;
        cache->kernel = (struct kernel_symbols){0};
    }
    struct kernel_list list = {table->options->kallsyms, table->options->symbol_cache};
    kernel_symbols_load(&table->kernel, list, &table->kernel_origin, &table->kernel_problem);
    return NULL;
}

void modules_start_kernel(struct module_table *table)
{
    if (table->has_sought_kernel || provider_of_kernel(table))
        return;
    table->kernel_origin = table->origin;
    table->has_sought_kernel = parallel_start(&table->kernel_task, load_from_machine, table);
}

void modules_load_kernel(struct module_table *table)
{
    parallel_finish(&table->kernel_task);
    if (table->has_sought_kernel)
        return;
    table->has_sought_kernel = true;
    table->kernel_origin = table->origin;
    const struct provider *provider = provider_of_kernel(table);
    if (provider)
        provider->load_kernel(provider->context, table);
    else
        load_from_machine(table);
}

/* perf says /lib/modules/.../snd-pcm.ko.xz or [snd_pcm], and kallsyms says snd_pcm. */
static const symbol_table *kernel_module_symbols(const struct module_table *table,
                                                 const struct module *module)
{
    char name[LONGEST_KERNEL_MODULE_NAME];
    size_t length = 0;
    for (const char *at = module->name + (module->name[0] == '[');
         *at && !strchr(".]", *at) && length < sizeof name; at++)
        name[length++] = (char)(*at == '-' ? '_' : *at);
    return length ? kernel_symbols_of(&table->kernel, bytes_of(name, length)) : NULL;
}

static const symbol_table *list(struct module_table *table, struct module *module)
{
    if (module->identity.kind != MODULE_KERNEL && module->identity.kind != MODULE_KERNEL_MODULE)
        return NULL;
    modules_load_kernel(table);
    if (table->kernel_problem.code == ERROR_MEMORY)
        table->report->out_of_memory = true;
    return module->identity.kind == MODULE_KERNEL ? kernel_symbols_of(&table->kernel, bytes_of("", 0))
                                                  : kernel_module_symbols(table, module);
}

static void warn(struct module_table *table, uint32_t index)
{
    const struct module *module = &table->modules.items[index];
    struct report *report = table->report;
    if (!module_is_kernel(module) || modules_symbols(table, index))
        return;
    if (!table->kernel_problem.message[0])
        report_warn(report, WARNING_KERNEL_SYMBOLS_MISSING, "kallsyms does not list %s", module->name);
    else if (report->warnings[WARNING_KERNEL_SYMBOLS_MISSING].case_count == 0)
        report_warn(report, WARNING_KERNEL_SYMBOLS_MISSING, "kernel frames have no names: %s",
                    table->kernel_problem.message);
}

const struct symbol_source native_kallsyms_source = {.list = list, .warn = warn};
