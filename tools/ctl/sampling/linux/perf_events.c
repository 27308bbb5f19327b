#include "tools/ctl/sampling/linux/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/base/cursor.h"
#include "tools/ctl/sampling/linux/walk/machine.h"

enum {
    MOST_RING_BYTES = 4 << 20,
    LEAST_RING_BYTES = 128 << 10,
    MOST_BYTES_OF_ALL_RINGS = 64 << 20,
    MOST_STACK_BYTES = 32 << 10,
    SAMPLES_PER_RING = 32, /* at the least */
};

/* Every record has a pid, a thread id, a time and an event's id: a sample at its start, and the
 * others as a trailer. */
enum { IDENTITY_BYTES = 24 };

/* The period cannot vary once events are inherited. So it is shortened by a part that comes from
 * the golden ratio, and drifts evenly through the cycle of any program with a round period. */
static const double PERIOD_PART = 0.981966;

struct ring {
    int processor, descriptor;
    struct perf_event_mmap_page *page;
    uint64_t head, tail;
};

struct open_event {
    int descriptor;
    pid_t owner;
    uint64_t id; /* 0 if it has no records */
};

static struct ring *rings_of(const struct perf_events *events)
{
    return (void *)events->rings.data;
}

static size_t ring_count(const struct perf_events *events)
{
    return events->rings.bytes / sizeof(struct ring);
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int open_event(struct perf_event_attr *attributes, pid_t thread, int processor)
{
    return (int)syscall(SYS_perf_event_open, attributes, thread, processor, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

static bool can_open(struct perf_event_attr attributes)
{
    attributes.disabled = true;
    int descriptor = open_event(&attributes, 0, -1);
    return descriptor >= 0 && close(descriptor) == 0;
}

static void close_rings(struct perf_events *events)
{
    for (size_t i = 0; i < ring_count(events); i++) {
        munmap(rings_of(events)[i].page, page_bytes() + events->ring_bytes);
        close(rings_of(events)[i].descriptor);
    }
    events->rings.bytes = 0;
}

static struct perf_event_attr idle_event(void)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .exclude_kernel = true,
                                    .exclude_hv = true,
                                    .use_clockid = true,
                                    .clockid = CLOCK_MONOTONIC};
}

/* The rings belong to idle events on this thread, so that they outlast any of the target's. */
static int open_rings(struct perf_events *events, int processors)
{
    struct perf_event_attr idle = idle_event();
    idle.watermark = true;
    idle.wakeup_watermark = (uint32_t)events->ring_bytes;
    for (int processor = 0; processor < processors; processor++) {
        struct ring ring = {.processor = processor, .descriptor = open_event(&idle, 0, processor)};
        if (ring.descriptor < 0 && errno == ENODEV)
            continue;
        if (ring.descriptor < 0)
            return errno;
        ring.page = !buffer_reserve(&events->rings, sizeof ring)
                        ? MAP_FAILED
                        : mmap(NULL, page_bytes() + events->ring_bytes, PROT_READ | PROT_WRITE,
                               MAP_SHARED, ring.descriptor, 0);
        if (ring.page == MAP_FAILED) {
            close(ring.descriptor);
            return ENOMEM;
        }
        buffer_put(&events->rings, &ring, sizeof ring);
    }
    return ring_count(events) ? 0 : ENODEV;
}

int perf_events_init(struct perf_events *events, uint64_t period_ns, bool with_children)
{
    enum { LEAST_PERIOD_NS = 10000 };
    period_ns = (uint64_t)((double)period_ns * PERIOD_PART);
    *events =
        (struct perf_events){.period_ns = period_ns > LEAST_PERIOD_NS ? period_ns : LEAST_PERIOD_NS,
                             .ring_bytes = MOST_RING_BYTES,
                             .owners = KEYED_TABLE_OF(pid_t)};
    int processors = (int)sysconf(_SC_NPROCESSORS_CONF), error;
    while (events->ring_bytes * (size_t)processors > MOST_BYTES_OF_ALL_RINGS &&
           events->ring_bytes > 4 * (size_t)LEAST_RING_BYTES)
        events->ring_bytes /= 2;
    /* The rings are locked memory, of which a user has only so much. */
    while ((error = open_rings(events, processors)) == ENOMEM &&
           events->ring_bytes > LEAST_RING_BYTES) {
        close_rings(events);
        events->ring_bytes /= 2;
    }
    if (error)
        return error;
    size_t stack_bytes = events->ring_bytes / SAMPLES_PER_RING;
    struct perf_event_attr *attributes = &events->attributes;
    *attributes = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof *attributes,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = events->period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER |
                       PERF_SAMPLE_STACK_USER,
        .sample_regs_user = MACHINE_PERF_REGISTERS,
        .sample_stack_user =
            (uint32_t)(stack_bytes < MOST_STACK_BYTES ? stack_bytes : MOST_STACK_BYTES),
        .inherit = true,
        .inherit_stat = true,
        .exclude_hv = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .context_switch = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    events->sees_kernel = can_open(*attributes);
    attributes->exclude_kernel = !events->sees_kernel;
    /* Before Linux 5.13, children inherit the events anyway, and their records are passed over. */
    attributes->inherit_thread = !with_children;
    attributes->inherit_thread &= can_open(*attributes);
    return can_open(*attributes) ? 0 : errno;
}

void perf_events_remove(struct perf_events *events, pid_t owner)
{
    struct open_event *all = (void *)events->descriptors.data;
    size_t kept = 0;
    for (size_t i = 0; i < events->descriptors.bytes / sizeof *all; i++) {
        if (owner && all[i].owner != owner) {
            all[kept++] = all[i];
            continue;
        }
        close(all[i].descriptor);
        pid_t *known = keyed_table_find(&events->owners, KEY_OF_ID(all[i].id));
        if (known)
            *known = 0;
    }
    events->descriptors.bytes = kept * sizeof *all;
}

void perf_events_deinit(struct perf_events *events)
{
    perf_events_remove(events, 0);
    close_rings(events);
    buffer_deinit(&events->rings);
    buffer_deinit(&events->descriptors);
    buffer_deinit(&events->scratch);
    keyed_table_deinit(&events->owners);
}

/* Returns NULL and sets errno on failure. */
static struct open_event *open_kept(struct perf_events *events, struct perf_event_attr attributes,
                                    pid_t thread, int processor)
{
    errno = ENOMEM;
    struct open_event *event = buffer_reserve(&events->descriptors, sizeof *event);
    int descriptor = event ? open_event(&attributes, thread, processor) : -1;
    if (descriptor < 0)
        return NULL;
    *event = (struct open_event){descriptor, thread, 0};
    events->descriptors.bytes += sizeof *event;
    return event;
}

static int add_on(struct perf_events *events, const struct ring *ring, pid_t thread, bool from_exec)
{
    struct perf_event_attr attributes = events->attributes;
    attributes.disabled = attributes.enable_on_exec = from_exec;
    struct open_event *event = open_kept(events, attributes, thread, ring->processor);
    if (!event || ioctl(event->descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0 ||
        syscall(SYS_ioctl, event->descriptor, PERF_EVENT_IOC_ID, &event->id) != 0)
        return errno;
    pid_t *owner = keyed_table_put(&events->owners, KEY_OF_ID(event->id));
    if (owner)
        *owner = thread;
    return owner ? 0 : ENOMEM;
}

/* Where all of a thread's events are inherited, the kernel swaps them with those of its offspring
 * at a switch, and a brief thread takes the unfinished period away. An idle event prevents that. */
int perf_events_add(struct perf_events *events, pid_t thread, bool from_exec)
{
    int error = open_kept(events, idle_event(), thread, -1) ? 0 : errno;
    for (size_t i = 0; i < ring_count(events) && !error; i++)
        error = add_on(events, &rings_of(events)[i], thread, from_exec);
    if (error)
        perf_events_remove(events, thread);
    return error;
}

/* Records are aligned to words, so a word never wraps around the ring's end. */
static uint8_t *at_position(const struct perf_events *events, const struct ring *ring,
                            uint64_t position)
{
    return (uint8_t *)ring->page + ring->page->data_offset + position % events->ring_bytes;
}

static uint64_t word_at(const struct perf_events *events, const struct ring *ring,
                        uint64_t position)
{
    return span_fixed((struct span){at_position(events, ring, position), 8}, 0, 8);
}

static struct perf_record peek(const struct perf_events *events, const struct ring *ring)
{
    struct perf_record record = {0};
    memcpy(&record.header, at_position(events, ring, ring->tail), sizeof record.header);
    uint64_t identity = ring->tail + (record.header.type == PERF_RECORD_SAMPLE
                                          ? sizeof record.header
                                          : (size_t)record.header.size - IDENTITY_BYTES);
    memcpy(&record.thread, at_position(events, ring, identity) + sizeof(pid_t), sizeof(pid_t));
    record.ns = word_at(events, ring, identity + 8);
    const pid_t *owner =
        keyed_table_find(&events->owners, KEY_OF_ID(word_at(events, ring, identity + 16)));
    record.owner = owner ? *owner : 0;
    return record;
}

static struct span body_of(struct perf_events *events, const struct ring *ring,
                           struct perf_event_header header)
{
    uint64_t start = ring->tail + sizeof header;
    size_t bytes =
        header.size - sizeof header - (header.type == PERF_RECORD_SAMPLE ? 0 : IDENTITY_BYTES);
    size_t to_end = events->ring_bytes - start % events->ring_bytes;
    if (bytes <= to_end)
        return (struct span){at_position(events, ring, start), bytes};
    events->scratch.bytes = 0;
    buffer_put(&events->scratch, at_position(events, ring, start), to_end);
    buffer_put(&events->scratch, at_position(events, ring, 0), bytes - to_end);
    return buffer_span(&events->scratch);
}

void perf_events_drain(struct perf_events *events,
                       void (*take)(void *context, const struct perf_record *record), void *context)
{
    struct ring *rings = rings_of(events);
    for (size_t i = 0; i < ring_count(events); i++)
        rings[i].head = __atomic_load_n(&rings[i].page->data_head, __ATOMIC_ACQUIRE);
    for (;;) {
        struct ring *earliest = NULL;
        struct perf_record record = {0};
        for (size_t i = 0; i < ring_count(events); i++) {
            if (rings[i].tail == rings[i].head)
                continue;
            struct perf_record next = peek(events, &rings[i]);
            if (!earliest || next.ns < record.ns) {
                earliest = &rings[i];
                record = next;
            }
        }
        if (!earliest)
            return;
        record.body = body_of(events, earliest, record.header);
        take(context, &record);
        earliest->tail += record.header.size;
        __atomic_store_n(&earliest->page->data_tail, earliest->tail, __ATOMIC_RELEASE);
    }
}
