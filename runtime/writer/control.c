#include "runtime/writer/control.h"

#include "runtime/platform/os.h"
#include "runtime/writer/drain.h"
#include "runtime/writer/pausing.h"
#include "runtime/writer/snapshot.h"

static int carry_out(uint32_t command, uint64_t argument, uint64_t *result)
{
    if (!drain_is_open())
        return OS_ERROR_NO_DATA;
    switch (command) {
    case LIVE_START:
        *result = !pausing_start(argument);
        return 0;
    case LIVE_STOP:
        *result = !pausing_stop();
        return 0;
    case LIVE_FLUSH:
        drain_all();
        return 0;
    case LIVE_SNAPSHOT:
        return snapshot_write_numbered("trace-ctl asked for it", result);
    default:
        return OS_ERROR_INVALID;
    }
}

void control_answer(void)
{
    struct live_control *control = &live_area_header()->control;
    uint32_t asked = control->asked;
    if (asked == control->answered)
        return;
    uint64_t result = 0;
    control->error = (uint32_t)-carry_out(control->command, control->argument, &result);
    control->result = result;
    control->answered = asked;
}
