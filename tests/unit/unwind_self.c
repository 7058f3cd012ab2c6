/* Unwinds samples of this process's own stack, whose callers are known. */
#include "formats/base/vector.h"
#include "libsym/unwind/step.h"
#include "tests/support/test.h"

#ifdef __x86_64__

#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

#define OWN_FRAME __attribute__((noinline)) static
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum {
    MAX_FRAMES = 128,
    MAX_COPY_WORDS = 32768,
    PERF_RSP = 7,
    PERF_REGISTER_MASK = 0xff01ff,
    TRAP_FLAG = 0x100,
};

/* In perf's order. */
static const int sampled_registers[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                        REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                        REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

struct walk {
    uint64_t addresses[MAX_FRAMES];
    int count;
    enum unwind_result end;
};

struct module {
    uint64_t start;
    uint64_t end;
    struct eh_frame *table;
};

/* Static, since signal handlers and callbacks fill them. */
static struct module modules[64];
static size_t module_count;
static uint64_t stack_end;
static uint64_t sample_registers[COUNT_OF(sampled_registers)];
static uint64_t sample_stack[MAX_COPY_WORDS];
static size_t sample_size;
static void *true_callers[MAX_FRAMES];
static int true_caller_count;
static void *first_caller;

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    struct module module = {.start = UINT64_MAX};
    struct eh_frame_sections sections = {0};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uint64_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME) {
            sections.header = bytes_of((const void *)start, segment->p_memsz);
            sections.header_address = start;
        } else if (segment->p_type == PT_LOAD) {
            module.start = start < module.start ? start : module.start;
            module.end = start + segment->p_memsz;
        }
    }
    if (module_count < COUNT_OF(modules) &&
        eh_frame_address_from_header(sections.header, sections.header_address, &sections.frame_address)) {
        sections.frame = bytes_of((const void *)sections.frame_address, module.end - sections.frame_address);
        module.table = eh_frame_open(&sections);
        modules[module_count++] = module;
    }
    return 0;
}

/* On the thread that will be sampled. */
static void prepare(void)
{
    pthread_attr_t attributes;
    void *start;
    size_t size;
    ck_assert_int_eq(pthread_getattr_np(pthread_self(), &attributes), 0);
    ck_assert_int_eq(pthread_attr_getstack(&attributes, &start, &size), 0);
    pthread_attr_destroy(&attributes);
    stack_end = (uint64_t)start + size;
    if (module_count == 0)
        dl_iterate_phdr(add_module, NULL);
    backtrace(true_callers, 1); /* its first call loads a library, which a signal handler must not do */
}

/* Copies a word at a time, because the stack holds a sanitizer's red zones. */
__attribute__((no_sanitize_address)) static void copy_sample(const ucontext_t *context)
{
    for (size_t i = 0; i < COUNT_OF(sampled_registers); i++)
        sample_registers[i] = (uint64_t)context->uc_mcontext.gregs[sampled_registers[i]];
    const volatile uint64_t *stack = (const uint64_t *)sample_registers[PERF_RSP];
    size_t count = 0;
    for (; count < MAX_COPY_WORDS && (uint64_t)(stack + count) < stack_end; count++)
        sample_stack[count] = stack[count];
    sample_size = count * sizeof *stack;
}

static const struct unwind_rule *find_rule(uint64_t address, struct arena *arena)
{
    for (size_t i = 0; i < module_count; i++) {
        if (address >= modules[i].start && address < modules[i].end)
            return unwind_rule_from_table(ARCHITECTURE_X86_64, modules[i].table, address, arena);
    }
    return NULL;
}

static struct walk walk_sample(size_t copy_size)
{
    struct walk walk = {.end = UNWIND_STUCK};
    struct unwind_state state;
    struct cursor registers = cursor_over(bytes_of(sample_registers, sizeof sample_registers), false);
    if (!unwind_start_from_perf(&state, ARCHITECTURE_X86_64, PERF_REGISTER_MASK, registers,
                                bytes_of(sample_stack, copy_size)))
        return walk;
    struct arena arena = {0};
    while (walk.count < MAX_FRAMES) {
        const struct unwind_rule *rule = find_rule(state.address - state.is_return_address, &arena);
        walk.end = rule ? unwind_step(&state, rule) : UNWIND_STUCK;
        if (walk.end != UNWIND_STEPPED)
            break;
        walk.addresses[walk.count++] = state.address;
    }
    arena_free(&arena);
    return walk;
}

OWN_FRAME void take_sample(void)
{
    static ucontext_t context;
    getcontext(&context);
    copy_sample(&context);
    first_caller = __builtin_return_address(0);
    true_caller_count = backtrace(true_callers, MAX_FRAMES);
}

/* How many of backtrace's addresses come before the return address of take_sample. */
static int count_inner_frames(void)
{
    int count = 0;
    while (count < true_caller_count && true_callers[count] != first_caller)
        count++;
    return count;
}

static void assert_walk_is_true(void)
{
    struct walk walk = walk_sample(sample_size);
    int inner = count_inner_frames();
    ck_assert_int_eq(walk.end, UNWIND_ROOT);
    ck_assert_int_ge(walk.count, 3);
    ck_assert_int_eq(walk.count, true_caller_count - inner);
    ck_assert_mem_eq(walk.addresses, true_callers + inner, walk.count * sizeof *walk.addresses);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point */
OWN_FRAME void nest(int depth, void (*innermost)(void))
{
    if (depth == 0)
        innermost();
    else
        nest(depth - 1, innermost);
    NO_TAIL_CALL();
}

static int sample_and_compare(const void *left, const void *right)
{
    take_sample();
    return *(const int *)left - *(const int *)right;
}

OWN_FRAME void inside_qsort(void)
{
    int numbers[] = {5, 3, 8, 1, 9, 2, 7, 4};
    qsort(numbers, COUNT_OF(numbers), sizeof *numbers, sample_and_compare);
}

static void sample_on_signal(int number)
{
    (void)number;
    nest(2, take_sample);
}

OWN_FRAME void inside_signal_handler(void)
{
    struct sigaction previous;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = sample_on_signal}, &previous);
    raise(SIGUSR1);
    sigaction(SIGUSR1, &previous, NULL);
}

/* With both, gcc reaches the CFA through r10, and then through an expression. */
OWN_FRAME void realign_and_call(void (*callee)(void))
{
    static volatile size_t size = 100;
    _Alignas(128) char aligned[128];
    char *variable = alloca(size);
    __asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
    callee();
    NO_TAIL_CALL();
}

OWN_FRAME void inside_realigned_frame(void)
{
    realign_and_call(take_sample);
}

static void (*const scenes[])(void) = {take_sample, inside_qsort, inside_signal_handler,
                                       inside_realigned_frame};

TEST_EACH(finds_the_callers_that_backtrace_finds, COUNT_OF(scenes))
{
    prepare();
    nest(10, scenes[_i]);
    assert_walk_is_true();
}

static void *run_scene(void *index)
{
    prepare();
    nest(10, scenes[*(int *)index]);
    return NULL;
}

TEST_EACH(reaches_the_start_of_a_thread, COUNT_OF(scenes))
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, run_scene, &_i), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    assert_walk_is_true();
}

TEST_EACH(a_cut_copy_gives_the_inner_callers_and_says_so, COUNT_OF(scenes))
{
    prepare();
    nest(10, scenes[_i]);
    struct walk whole = walk_sample(sample_size);
    struct walk cut = {0};
    for (size_t size = 0; cut.count < whole.count; size += 20) {
        cut = walk_sample(size < sample_size ? size : sample_size);
        ck_assert_int_eq(cut.end, cut.count < whole.count ? UNWIND_COPY_ENDED : UNWIND_ROOT);
        ck_assert_mem_eq(cut.addresses, whole.addresses, cut.count * sizeof *cut.addresses);
    }
}

static struct walk outer_callers;
static volatile unsigned instruction_count;
static volatile uint64_t failed_address;
static volatile bool is_tracing;

static bool ends_with_outer_callers(const struct walk *walk)
{
    int inner = walk->count - outer_callers.count;
    return walk->end == UNWIND_ROOT && inner >= 0 &&
           memcmp(walk->addresses + inner, outer_callers.addresses, outer_callers.count * sizeof(uint64_t)) ==
               0;
}

/* It allocates, which is safe because the traced code does not. */
static void on_instruction(int number, siginfo_t *info, void *interrupted)
{
    (void)number;
    (void)info;
    ucontext_t *context = interrupted;
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_EFL] = is_tracing ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
    copy_sample(context);
    struct walk walk = walk_sample(sample_size);
    if (!ends_with_outer_callers(&walk))
        failed_address = (uint64_t)registers[REG_RIP];
    instruction_count++;
}

OWN_FRAME void call_libc_and_the_vdso(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    volatile double number = strtod("1234.5678e9", NULL);
    (void)number;
}

OWN_FRAME void trace_instructions(void)
{
    take_sample();
    for (int i = count_inner_frames() + 1; i < true_caller_count; i++)
        outer_callers.addresses[outer_callers.count++] = (uint64_t)true_callers[i];
    is_tracing = true;
    raise(SIGTRAP);
    nest(2, call_libc_and_the_vdso);
    realign_and_call(call_libc_and_the_vdso);
    is_tracing = false;
}

/* The trap flag gives a sample in every prologue, epilogue and PLT stub on the way. */
TEST(reaches_the_root_from_every_instruction)
{
    prepare();
    struct sigaction previous;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_instruction, .sa_flags = SA_SIGINFO},
              &previous);
    trace_instructions();
    sigaction(SIGTRAP, &previous, NULL);
    if (instruction_count == 1)
        test_skip("this machine ignores the trap flag");
    ck_assert_uint_gt(instruction_count, 500);
    ck_assert_int_ge(outer_callers.count, 3);
    ck_assert_uint_eq(failed_address, 0);
}

#else

TEST(unwinds_its_own_stack)
{
    test_skip("only x86-64 has an unwinder");
}

#endif
