#include "tools/analysis/output/formats.h"

const struct format *const FORMATS[] = {
    &FORMAT_TABLE,     &FORMAT_JSON,     &FORMAT_CSV,        &FORMAT_MARKDOWN,
    &FORMAT_FOLDED,    &FORMAT_PERFETTO, &FORMAT_SPEEDSCOPE, &FORMAT_PPROF,
    &FORMAT_CALLGRIND, &FORMAT_HTML,     &FORMAT_SUMMARY,    NULL,
};
