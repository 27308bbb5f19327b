#include "runtime/writer/control.h"

#include "runtime/platform/os.h"
#include "runtime/writer/pausing.h"
#include "runtime/writer/snapshot.h"
#include "runtime/writer/sweep.h"

static int carry_out(struct writer *writer, uint32_t command, uint64_t argument, uint64_t *result)
{
    if (!writer_is_open(writer))
        return OS_ERROR_NO_DATA;
    switch (command) {
    case LIVE_START:
        *result = !pausing_start(writer, argument);
        return 0;
    case LIVE_STOP:
        *result = !pausing_stop(writer);
        return 0;
    case LIVE_FLUSH:
        sweep_threads(writer);
        return 0;
    case LIVE_SNAPSHOT:
        return snapshot_write_numbered(writer, "trace-ctl asked for it", result);
    default:
        return OS_ERROR_INVALID;
    }
}

void control_answer(struct writer *writer)
{
    struct live_control *control = &live_area_header()->control;
    uint32_t asked = control->asked;
    if (asked == control->answered)
        return;
    uint64_t result = 0;
    control->error = (uint32_t)-carry_out(writer, control->command, control->argument, &result);
    control->result = result;
    control->answered = asked;
}
