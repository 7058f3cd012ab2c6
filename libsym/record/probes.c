/* Each ring belongs to an idle event of this process, so that it outlasts any thread that writes into it. */
#include "libsym/record/probes.h"

#include <math.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "formats/base/clock.h"
#include "formats/base/text.h"
#include "formats/perf/header.h"
#include "libsym/process/linux/proc.h"

/* The general registers, in perf's order. The kernel refuses four of x86-64's segment registers. */
#if defined(__x86_64__)
#define USER_REGISTERS UINT64_C(0xff01ff)
#elif defined(__i386__)
#define USER_REGISTERS UINT64_C(0x1ff)
#elif defined(__aarch64__)
#define USER_REGISTERS UINT64_C(0x1ffffffff)
#else
#define USER_REGISTERS 0
#endif

#define ONLY_USER ":u"

enum {
    STACK_COPY_SIZE = 65528,
    LARGEST_RING = 16 << 20,
    SMALLEST_RING = 128 << 10,
    LEAST_WANTED_RING = 1 << 20,
    ALL_RINGS = 32 << 20,
    WAKE_UPS_A_RING = 4,
};

static int open_event(const struct perf_event_attr *attributes, int32_t tid, int processor)
{
    return (int)syscall(SYS_perf_event_open, attributes, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool read_event_name(const char *name, struct perf_event *event)
{
    event->excludes_kernel = text_ends_with(name, ONLY_USER);
    struct bytes base = bytes_of(name, strlen(name) - (event->excludes_kernel ? strlen(ONLY_USER) : 0));
    struct cursor in = cursor_over(base, false);
    if (perf_event_named(base, &event->type, &event->config))
        return event->type != EVENT_TYPE_SOFTWARE || event->config < PERF_COUNT_SW_DUMMY;
    event->type = PERF_TYPE_RAW;
    return cursor_take(&in, "r") && text_read_hex(&in, &event->config) && !cursor_left(&in);
}

bool probes_know_event(const char *name)
{
    return read_event_name(name, &(struct perf_event){0});
}

static struct perf_event_attr sampling_attributes(const struct probe_request *request)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .sample_type = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD |
                       SAMPLE_CALL_CHAIN | SAMPLE_USER_REGISTERS | SAMPLE_USER_STACK,
        .read_format = READ_LOST,
        .disabled = request->is_for_command,
        .enable_on_exec = request->is_for_command,
        .inherit = true,
        .exclude_hv = true,
        .exclude_callchain_user = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC, /* which most jitdumps use */
        .sample_regs_user = USER_REGISTERS,
        .sample_stack_user = STACK_COPY_SIZE,
    };
}

static struct perf_event_attr main_attributes(const struct probe_request *request, struct report *report)
{
    struct perf_event event = {0};
    read_event_name(request->event ? request->event : "cpu-clock", &event);
    double highest = (double)proc_kernel_setting("perf_event_max_sample_rate", INT32_MAX);
    if (request->rate > highest)
        report_note(report, "the kernel allows at most %.0f samples a second, so that is the rate", highest);
    double rate = fmin(request->rate, highest);
    struct perf_event_attr attributes = sampling_attributes(request);
    attributes.type = event.type;
    attributes.config = event.config;
    attributes.exclude_kernel = attributes.exclude_callchain_kernel = event.excludes_kernel;
    attributes.freq = !perf_event_counts_time(&event);
    attributes.sample_period = (uint64_t)llround(attributes.freq ? fmax(rate, 1) : 1e9 / rate);
    attributes.mmap = attributes.mmap2 = attributes.build_id = true;
    attributes.comm = attributes.comm_exec = attributes.task = true;
    attributes.context_switch = request->wants_switches;
    return attributes;
}

/* Gives up one thing that the kernel may have refused. False if there is none left. */
static bool ask_for_less(struct perf_event_attr *attributes, int refusal)
{
    if ((refusal == EACCES || refusal == EPERM) && !attributes->exclude_kernel)
        attributes->exclude_kernel = attributes->exclude_callchain_kernel = true;
    else if (refusal == EINVAL && attributes->read_format) /* Linux 6.0 */
        attributes->read_format = 0;
    else if (refusal == EINVAL && attributes->build_id) /* Linux 5.12 */
        attributes->build_id = false;
    else
        return false;
    return true;
}

static int settle_attributes(struct perf_event_attr *attributes, const char *name, struct error *err)
{
    int descriptor;
    while ((descriptor = open_event(attributes, 0, -1)) < 0 && ask_for_less(attributes, errno))
        continue;
    if (descriptor >= 0)
        return close(descriptor), 0;
    if (name && (errno == ENOENT || errno == EOPNOTSUPP || errno == EINVAL || errno == ENODEV))
        return error_limit(err,
                           "this machine cannot sample %s, as most virtual machines have no hardware events; "
                           "leave out -e to sample CPU time",
                           name);
    return probes_explain_refusal(0, err);
}

static size_t mapping_size(size_t ring_size)
{
    return ring_size + (size_t)getpagesize();
}

/* -1 with errno set if it fails. */
static int add_ring(struct probes *probes, int processor, size_t size)
{
    struct perf_event_attr idle = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof idle,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .watermark = true,
        .wakeup_watermark = (uint32_t)(size / WAKE_UPS_A_RING),
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    errno = ENOMEM;
    if (!vector_reserve(&probes->owners, processor + 1) ||
        !vector_reserve(&probes->rings.rings, processor + 1))
        return -1;
    int descriptor = open_event(&idle, 0, processor);
    if (descriptor < 0)
        return errno == ENODEV ? 0 : -1; /* it is offline */
    probes->owners.items[probes->owners.count++] = (struct ring_owner){descriptor, processor};
    uint8_t *start = mmap(NULL, mapping_size(size), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED)
        return -1;
    probes->rings.rings.items[probes->rings.rings.count++] =
        (struct ring){.control = (void *)start, .data = start + getpagesize(), .size = size};
    return 0;
}

static void close_rings(struct probes *probes)
{
    for (uint32_t i = 0; i < probes->rings.rings.count; i++)
        munmap(probes->rings.rings.items[i].control, mapping_size(probes->rings.rings.items[i].size));
    for (uint32_t i = 0; i < probes->owners.count; i++)
        close(probes->owners.items[i].descriptor);
    vector_free(&probes->rings.rings);
    vector_free(&probes->owners);
}

/* Rings are locked memory, of which a user gets little. */
static int open_rings(struct probes *probes, struct report *report, struct error *err)
{
    int processors = get_nprocs_conf();
    size_t size = LARGEST_RING;
    while (size > LEAST_WANTED_RING && size * (size_t)get_nprocs() > ALL_RINGS)
        size /= 2;
    for (; size >= SMALLEST_RING; size /= 2) {
        int processor = 0;
        while (processor < processors && add_ring(probes, processor, size) == 0)
            processor++;
        if (processor == processors) {
            report_trace(report, "each processor's ring has %zu KiB", size / 1024);
            return 0;
        }
        if (errno != EPERM && errno != ENOMEM)
            return probes_explain_refusal(0, err);
        close_rings(probes);
    }
    return error_limit(err, "cannot lock memory for the kernel's samples; raise `ulimit -l`, or end this "
                            "user's other recordings");
}

int probes_open(struct probes *probes, const struct probe_request *request, struct report *report,
                struct error *err)
{
    if (!USER_REGISTERS)
        return error_limit(err, "only the stacks of x86 and 64-bit Arm are unwound; use `perf record -g`");
    struct perf_event_attr *first = &probes->kinds[probes->count++].attributes;
    *first = main_attributes(request, report);
    bool wants_kernel = !first->exclude_kernel;
    if (settle_attributes(first, request->event, err))
        return -1;
    if (wants_kernel && first->exclude_kernel)
        report_note(report, "time in the kernel is not sampled, which would need root or CAP_PERFMON");
    /* A switch happens in the kernel, so only those who may sample there get its stack. */
    if (request->wants_switches && !first->exclude_kernel) {
        struct perf_event_attr *second = &probes->kinds[probes->count++].attributes;
        *second = sampling_attributes(request);
        second->type = PERF_TYPE_SOFTWARE;
        second->config = PERF_COUNT_SW_CONTEXT_SWITCHES;
        second->sample_period = 1;
        second->read_format = first->read_format;
    }
    return open_rings(probes, report, err);
}

static int attach_one(struct probes *probes, struct probe *probe, int32_t tid, struct ring_owner owner)
{
    errno = ENOMEM;
    if (!vector_reserve(&probes->descriptors, probes->descriptors.count + 1) ||
        !vector_reserve(&probe->ids, probe->ids.count + 1))
        return -1;
    int descriptor = open_event(&probe->attributes, tid, owner.processor);
    if (descriptor < 0)
        return -1;
    probes->descriptors.items[probes->descriptors.count++] = descriptor;
    if (ioctl(descriptor, PERF_EVENT_IOC_ID, &probe->ids.items[probe->ids.count]))
        return -1;
    probe->ids.count++;
    return ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner.descriptor);
}

int probes_attach(struct probes *probes, int32_t tid)
{
    for (uint32_t kind = 0; kind < probes->count; kind++) {
        for (uint32_t i = 0; i < probes->owners.count; i++) {
            if (attach_one(probes, &probes->kinds[kind], tid, probes->owners.items[i]))
                return -1;
        }
    }
    return 0;
}

int probes_describe(const struct probes *probes, struct perf_file *file, struct error *err)
{
    for (const struct probe *probe = probes->kinds; probe < probes->kinds + probes->count; probe++) {
        struct bytes attributes = bytes_of(&probe->attributes, sizeof probe->attributes);
        struct bytes ids = bytes_of(probe->ids.items, probe->ids.count * sizeof(uint64_t));
        if (perf_add_event(file, cursor_over(attributes, false), cursor_over(ids, false), err))
            return -1;
    }
    return perf_name_events(file) ? 0 : error_memory(err);
}

uint64_t probes_stop(const struct probes *probes)
{
    uint64_t lost = 0;
    for (uint32_t i = 0; i < probes->descriptors.count; i++) {
        struct {
            uint64_t value;
            uint64_t lost;
        } counts;
        ioctl(probes->descriptors.items[i], PERF_EVENT_IOC_DISABLE, 0);
        if (read(probes->descriptors.items[i], &counts, sizeof counts) == sizeof counts)
            lost += counts.lost;
    }
    return lost;
}

void probes_close(struct probes *probes)
{
    for (uint32_t i = 0; i < probes->descriptors.count; i++)
        close(probes->descriptors.items[i]);
    vector_free(&probes->descriptors);
    close_rings(probes);
    for (uint32_t i = 0; i < MOST_PROBES; i++)
        vector_free(&probes->kinds[i].ids);
}
