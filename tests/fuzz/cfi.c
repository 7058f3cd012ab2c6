/* Call frame information: finding entries, running them, expressions, and stepping on each architecture.
 * The input is .eh_frame or .debug_frame, then .eh_frame_hdr, then a stack. */
#include "tests/fuzz/support/target.h"

#include "formats/ehframe/entry.h"
#include "formats/ehframe/expression.h"
#include "libsym/unwind/step.h"

#define STACK_ADDRESS UINT64_C(0x7ffe0000)

enum {
    FRAME_ADDRESS = 0x2080,
    HEADER_ADDRESS = 0x2000,
    PERF_REGISTERS = 33,
    MOST_ENTRIES = 16,
    MOST_STEPS = 4,
};

/* Every register starts out pointing into the stack, so that most rules get somewhere. */
static void step(enum architecture architecture, const struct unwind_rule *rule, struct bytes stack)
{
    uint64_t values[PERF_REGISTERS];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = STACK_ADDRESS + (i == 7 || i == 31 ? 0 : 16);
    struct unwind_state state;
    if (!rule || !unwind_start_from_perf(&state, architecture, (UINT64_C(1) << PERF_REGISTERS) - 1,
                                         cursor_over(bytes_of(values, sizeof values), false), stack))
        return;
    for (int i = 0; i < MOST_STEPS && unwind_step(&state, rule) == UNWIND_STEPPED; i++)
        continue;
}

static void unwind_at(const struct eh_frame *table, uint64_t address, struct bytes stack)
{
    static const enum architecture architectures[] = {ARCHITECTURE_X86_64, ARCHITECTURE_AARCH64,
                                                      ARCHITECTURE_I386};
    struct arena arena = {0};
    uint64_t start;
    uint64_t size;
    eh_frame_function_bounds(table, address, &start, &size);
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        step(architectures[i], unwind_rule_from_table(architectures[i], table, address, &arena), stack);
        step(architectures[i], unwind_rule_frame_pointer(architectures[i]), stack);
    }
    arena_free(&arena);
}

static void evaluate(struct bytes expression, struct bytes stack)
{
    const uint64_t registers[CFI_REGISTER_COUNT] = {[6] = UINT64_MAX, [7] = STACK_ADDRESS};
    const struct cfi_context context = {registers, 0xffff, stack, STACK_ADDRESS, expression.size & 2};
    uint64_t result;
    eh_evaluate(expression, &context, expression.size & 1 ? &registers[7] : NULL, &result);
}

static void unwind_by_table(struct eh_frame_sections sections, struct bytes stack)
{
    struct eh_frame *table = eh_frame_open(&sections);
    FUZZ_REQUIRE(table);
    uint64_t offset = 0;
    for (int i = 0; i < MOST_ENTRIES; i++) {
        struct eh_fde fde;
        if (eh_read_fde(&sections, offset, &fde)) {
            unwind_at(table, fde.start + fde.size / 2, stack);
            unwind_at(table, fde.start + fde.size - 1, stack);
        }
        if (!eh_skip_entry(&sections, &offset))
            break;
    }
    eh_frame_close(table);
}

void fuzz_one(struct bytes input)
{
    struct eh_frame_sections sections = {.frame_address = FRAME_ADDRESS, .header_address = HEADER_ADDRESS};
    sections.frame = fuzz_next_part(&input);
    sections.header = fuzz_next_part(&input);
    struct bytes stack = input.size ? input : sections.frame;
    evaluate(sections.frame, stack);
    uint64_t address;
    eh_frame_address_from_header(sections.header, HEADER_ADDRESS, &address);
    for (int form = 0; form < 4; form++) {
        sections.is_32_bit = form & 1;
        sections.is_debug_frame = form & 2;
        unwind_by_table(sections, stack);
    }
}
