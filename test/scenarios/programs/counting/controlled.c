// Pauses, labels and captures cut between fused calls exactly. A capture still has their times.
#include "tiny.h"

#include <trace/capture.h>
#include <trace/trace.h>

enum { CYCLES = 20, RECORDED = 1000, LABELLED = 30, CAPTURED = 7 };

int main(void)
{
    trace_start();
    make_rounds(WARMING_ROUNDS);
    for (int i = 0; i < CYCLES; i++) {
        trace_stop();
        make_rounds(RECORDED + 1);
        trace_start();
        make_rounds(RECORDED);
        trace_label("kind", "marked");
        make_rounds(LABELLED);
        trace_label("kind", NULL);
    }
    trace_capture *capture = trace_capture_begin();
    make_rounds(CAPTURED);
    trace_capture_end(capture);
    CHECK(trace_capture_calls(capture, "twice") == 6 * CAPTURED);
    CHECK(trace_capture_inclusive_ns(capture, "nested") >= 0);
    trace_capture_destroy(capture);
    long rounds = WARMING_ROUNDS + CYCLES * (RECORDED + LABELLED) + CAPTURED;
    printf("calls one_round %ld\ncalls twice %ld\ncalls load %ld\nnever twice;twice\n", rounds,
           6 * rounds, 2 * rounds);
    return 0;
}
