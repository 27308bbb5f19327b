#include "tools/analysis/views/views.h"

const struct view *const VIEWS[] = {
    &VIEW_BY_FUNCTION, &VIEW_BY_PATH, &VIEW_BY_THREAD, &VIEW_BY_PROCESS,         &VIEW_BY_MODULE,
    &VIEW_BY_FILE,     &VIEW_BY_LINE, &VIEW_BY_LABEL,  &VIEW_BY_VALUE,           &VIEW_CALLERS,
    &VIEW_CALLEES,     &VIEW_SLOWEST, &VIEW_CALLS,     &VIEW_ALLOCATIONS,        &VIEW_LOCKS,
    &VIEW_IO,          &VIEW_STACKS,  &VIEW_INFO,      &VIEW_SUGGEST_EXCLUSIONS, NULL,
};
