/* Writes the records of a synthetic perf.data, as perf_event_open(2) lays them out. */
#include "tests/support/recording.h"

#include "tests/support/recording_layout.h"
#include "tests/support/text.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#define STACK_POINTER UINT64_C(0x7ffd00000000)

enum {
    RECORD_FINISHED_ROUND = 68,
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_IP = 8,
};

struct recording *recording_new(void)
{
    struct recording *recording = keep(malloc(sizeof *recording));
    *recording = (struct recording){
        .events = {{"cpu-clock", PERF_COUNT_SW_CPU_CLOCK}},
        .event_count = 1,
        .sample_type =
            PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
        .hostname = "elsewhere.invalid",
        .architecture = "x86_64",
        .pid = FIRST_PID,
        .tid = FIRST_PID,
        .time = START_TIME,
        .tick = MILLISECOND,
        .period = MILLISECOND,
    };
    return recording;
}

void recording_copy_stacks(struct recording *recording, uint32_t size)
{
    recording->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    recording->stack_copy_size = size;
}

void recording_add_event(struct recording *recording, const char *name, uint64_t software_config)
{
    recording->events[recording->event_count++] = (struct recorded_event){name, software_config};
    recording->sample_type |= PERF_SAMPLE_IDENTIFIER;
}

void recording_switch_to(struct recording *recording, uint32_t pid, uint32_t tid)
{
    recording->pid = pid;
    recording->tid = tid;
}

/* Returns where the record starts, for close_record. */
static size_t open_record(struct bytes *out, uint32_t type, uint16_t misc)
{
    size_t start = out->size;
    bytes_u32(out, type);
    bytes_u16(out, misc);
    bytes_u16(out, 0);
    return start;
}

static void close_record(struct bytes *out, size_t start)
{
    bytes_patch(out, start + offsetof(struct perf_event_header, size), out->size - start, sizeof(uint16_t));
}

static void put_thread(struct recording *recording)
{
    bytes_u32(&recording->records, recording->pid);
    bytes_u32(&recording->records, recording->tid);
}

/* Writes a sample field, if the recording has it. */
static void put_field(struct recording *recording, uint64_t field, uint64_t value)
{
    if (recording->sample_type & field)
        bytes_u64(&recording->records, value);
}

/* Records other than samples end with the fields that identify them. */
static void close_side_record(struct recording *recording, size_t start)
{
    put_thread(recording);
    put_field(recording, PERF_SAMPLE_TIME, recording->time);
    put_field(recording, PERF_SAMPLE_CPU, 0);
    put_field(recording, PERF_SAMPLE_IDENTIFIER, FIRST_EVENT_ID);
    close_record(&recording->records, start);
    recording->time += recording->tick;
}

static void add_comm(struct recording *recording, const char *name, uint16_t misc)
{
    size_t start = open_record(&recording->records, PERF_RECORD_COMM, misc);
    put_thread(recording);
    bytes_string(&recording->records, name, sizeof(uint64_t));
    close_side_record(recording, start);
}

void add_exec(struct recording *recording, const char *name)
{
    add_comm(recording, name, PERF_RECORD_MISC_COMM_EXEC);
}

void add_rename(struct recording *recording, const char *name)
{
    add_comm(recording, name, 0);
}

static void add_task(struct recording *recording, uint32_t type, uint32_t pid, uint32_t tid)
{
    struct bytes *out = &recording->records;
    size_t start = open_record(out, type, 0);
    bytes_u32(out, pid);
    bytes_u32(out, recording->pid);
    bytes_u32(out, tid);
    bytes_u32(out, recording->tid);
    bytes_u64(out, recording->time);
    close_side_record(recording, start);
}

void add_fork(struct recording *recording, uint32_t pid, uint32_t tid)
{
    add_task(recording, PERF_RECORD_FORK, pid, tid);
}

void add_exit(struct recording *recording)
{
    add_task(recording, PERF_RECORD_EXIT, recording->pid, recording->tid);
}

void add_mapping(struct recording *recording, struct recorded_mapping mapping)
{
    struct bytes *out = &recording->records;
    size_t start = open_record(out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
    put_thread(recording);
    bytes_u64(out, mapping.start);
    bytes_u64(out, mapping.size);
    bytes_u64(out, mapping.file_offset);
    bytes_u32(out, major(mapping.device));
    bytes_u32(out, minor(mapping.device));
    bytes_u64(out, mapping.inode);
    bytes_u64(out, 0); /* inode generation */
    bytes_u32(out, PROT_READ | PROT_EXEC);
    bytes_u32(out, MAP_PRIVATE);
    bytes_string(out, mapping.path, sizeof(uint64_t));
    close_side_record(recording, start);
}

void add_anonymous_mapping(struct recording *recording, uint64_t start, uint64_t size)
{
    add_mapping(recording, (struct recorded_mapping){
                               .path = "//anon", .start = start, .size = size, .file_offset = start});
}

void add_kernel_mapping(struct recording *recording, uint64_t start, uint64_t size)
{
    struct bytes *out = &recording->records;
    size_t record = open_record(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
    bytes_u32(out, UINT32_MAX);
    bytes_u32(out, 0);
    bytes_u64(out, start);
    bytes_u64(out, size);
    bytes_u64(out, start);
    bytes_string(out, "[kernel.kallsyms]_text", sizeof(uint64_t));
    close_side_record(recording, record);
}

void add_build_id(struct recording *recording, const char *path, const uint8_t id[BUILD_ID_SIZE])
{
    enum {
        HAS_SIZE = 1 << 15
    };
    struct bytes *out = &recording->build_ids;
    uint16_t mode = path[0] == '[' && path[1] == 'k' ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    size_t start = open_record(out, 0, mode | HAS_SIZE);
    bytes_u32(out, UINT32_MAX); /* the host, not a guest */
    bytes_append(out, id, BUILD_ID_SIZE);
    bytes_fill(out, BUILD_ID_SIZE, 1);
    bytes_fill(out, 0, 3);
    bytes_string(out, path, NAME_ALIGNMENT);
    close_record(out, start);
}

void add_round(struct recording *recording)
{
    close_record(&recording->records, open_record(&recording->records, RECORD_FINISHED_ROUND, 0));
}

static bool is_kernel(uint64_t address)
{
    return address >> 63;
}

static void put_call_chain(struct bytes *out, struct chain chain)
{
    size_t start = out->size;
    bytes_u64(out, 0);
    for (size_t i = 0; i < chain.count; i++) {
        if (i == 0 || is_kernel(chain.addresses[i]) != is_kernel(chain.addresses[i - 1]))
            bytes_u64(out, is_kernel(chain.addresses[i]) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
        bytes_u64(out, chain.addresses[i]);
    }
    bytes_patch(out, start, (out->size - start) / sizeof(uint64_t) - 1, sizeof(uint64_t));
}

static size_t open_sample(struct recording *recording, uint64_t address, struct chain chain)
{
    uint16_t mode = is_kernel(address) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    size_t start = open_record(&recording->records, PERF_RECORD_SAMPLE, mode);
    put_field(recording, PERF_SAMPLE_IDENTIFIER, FIRST_EVENT_ID + recording->event);
    put_field(recording, PERF_SAMPLE_IP, address);
    put_thread(recording);
    put_field(recording, PERF_SAMPLE_TIME, recording->time);
    put_field(recording, PERF_SAMPLE_CPU, 0);
    put_field(recording, PERF_SAMPLE_PERIOD, recording->period);
    if (recording->sample_type & PERF_SAMPLE_CALLCHAIN)
        put_call_chain(&recording->records, chain);
    recording->time += recording->tick;
    return start;
}

void add_sample(struct recording *recording, struct chain chain)
{
    close_record(&recording->records, open_sample(recording, chain.addresses[0], chain));
}

void add_samples(struct recording *recording, int count, struct chain chain)
{
    for (int i = 0; i < count; i++)
        add_sample(recording, chain);
}

/* Each frame ends with the caller's frame pointer and the return address. */
static uint64_t frame_pointer_of(size_t depth)
{
    return STACK_POINTER + (depth + 1) * SYNTHETIC_FRAME_SIZE - 2 * sizeof(uint64_t);
}

static void put_registers(struct bytes *out, uint64_t address)
{
    const uint64_t values[64] = {
        [REGISTER_BP] = frame_pointer_of(0),
        [REGISTER_SP] = STACK_POINTER,
        [REGISTER_IP] = address,
    };
    bytes_u64(out, PERF_SAMPLE_REGS_ABI_64);
    for (unsigned number = 0; number < 64; number++) {
        if (USER_REGISTER_MASK >> number & 1)
            bytes_u64(out, values[number]);
    }
}

static void put_stack(struct bytes *out, struct chain chain, size_t copy_size)
{
    struct bytes stack = {0};
    for (size_t depth = 1; depth < chain.count; depth++) {
        bytes_fill(&stack, 0, SYNTHETIC_FRAME_SIZE - 2 * sizeof(uint64_t));
        bytes_u64(&stack, depth + 1 < chain.count ? frame_pointer_of(depth) : 0);
        bytes_u64(&stack, chain.addresses[depth]);
    }
    bytes_fill(&stack, 0, SYNTHETIC_FRAME_SIZE);
    size_t used = stack.size < copy_size ? stack.size : copy_size;
    bytes_u64(out, copy_size);
    bytes_append(out, stack.data, used);
    bytes_fill(out, 0, copy_size - used);
    bytes_u64(out, used);
}

void add_stack_sample(struct recording *recording, struct chain chain)
{
    struct chain kernel = {chain.addresses, 0};
    while (is_kernel(chain.addresses[kernel.count]))
        kernel.count++;
    struct chain user = {chain.addresses + kernel.count, chain.count - kernel.count};

    size_t start = open_sample(recording, chain.addresses[0], kernel);
    put_registers(&recording->records, user.addresses[0]);
    put_stack(&recording->records, user, recording->stack_copy_size);
    close_record(&recording->records, start);
}
