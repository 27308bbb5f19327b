/* The values that the runtime takes from its environment. A traced program shows only roughly what
 * a duration or a size was read as, so these tests link the parser itself. */
#include "runtime/state/settings.h"

#include <string.h>

#include "core/base/array.h"
#include "runtime/state/messages.h"
#include "test/support/reader_support.h"

/* These stand in for the rest of the runtime: they count the messages, and there are no files. */
static unsigned message_count;

void message_post(unsigned targets, const char *format, ...)
{
    (void)targets, (void)format;
    message_count++;
}

int os_read_path(const char *path, size_t limit_bytes, struct buffer *out)
{
    (void)path, (void)limit_bytes, (void)out;
    return -1;
}

const char *os_error_text(int error)
{
    (void)error;
    return "there are no files";
}

void os_absolute_path(struct span path, struct buffer *out)
{
    buffer_put(out, path.data, path.bytes);
}

#define LOAD(...) settings_load(&(struct host_facts){.environment = (char *[]){__VA_ARGS__, NULL}})

static void expect_defaults(void)
{
    expect_u64(settings.tiny_ns, 1000);
    expect_u64(settings.trigger_interval_ns, 10000000000);
    expect_u64(settings.max_bytes, 4294967296);
    expect_u64(settings.flight_recorder_bytes, 67108864);
    expect_u64(settings.max_paths, 1000000);
}

Test(setting_values, defaults)
{
    LOAD("HOME=/");
    expect_defaults();
    expect_u64(message_count, 0);
}

Test(setting_values, durations)
{
    LOAD("TRACE_TINY_TIME=250ns", "TRACE_TRIGGER_INTERVAL=2min");
    expect_u64(settings.tiny_ns, 250);
    expect_u64(settings.trigger_interval_ns, 120000000000);
    LOAD("TRACE_TINY_TIME=1.5 MS", "TRACE_TRIGGER_INTERVAL=0");
    expect_u64(settings.tiny_ns, 1500000);
    expect_u64(settings.trigger_interval_ns, 0);
    expect_u64(message_count, 0);
}

Test(setting_values, durations_of_triggers)
{
    LOAD("TRACE_MODE=ring", "TRACE_TRIGGER=handle>2ms;operator>>1.5us");
    const struct trigger *triggers = (const void *)settings.triggers.data;
    cr_assert_eq(settings.triggers.bytes, 2 * sizeof *triggers);
    expect_u64(triggers[0].ns, 2000000);
    expect_u64(triggers[1].ns, 1500);
    expect_u64(message_count, 0);
}

Test(setting_values, sizes_and_counts)
{
    LOAD("TRACE_MAX_SIZE=500M", "TRACE_RING_SIZE=64K", "TRACE_MAX_PATHS=50");
    expect_u64(settings.max_bytes, 524288000);
    expect_u64(settings.flight_recorder_bytes, 65536);
    expect_u64(settings.max_paths, 50);
    LOAD("TRACE_MAX_SIZE=0", "TRACE_RING_SIZE=64 GiB");
    expect_u64(settings.max_bytes, 0);
    expect_u64(settings.flight_recorder_bytes, 68719476736);
    expect_u64(message_count, 0);
}

Test(setting_values, a_bad_value_gets_a_message_and_leaves_the_default)
{
    static char *const variables[] = {
        "TRACE_TINY_TIME=250",   "TRACE_TRIGGER_INTERVAL=-1s", "TRACE_MAX_SIZE=5ms",
        "TRACE_RING_SIZE=65535", "TRACE_RING_SIZE=65G",        "TRACE_MAX_PATHS=0",
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        LOAD(variables[i]);
        expect_defaults();
        expect_u64(message_count, i + 1);
    }
}
