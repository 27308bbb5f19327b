/* The list of all views. A view decides which rows a report has. To add one, define its `struct
 * view` in a file of this folder, declare it here, and add it to VIEWS in views.c. */
#ifndef TOOLS_ANALYSIS_VIEWS_VIEWS_H
#define TOOLS_ANALYSIS_VIEWS_VIEWS_H

#include "tools/analysis/report/report.h"

/* All views, in the order of --help, followed by NULL. */
extern const struct view *const VIEWS[];

extern const struct view VIEW_BY_FUNCTION, VIEW_BY_PATH, VIEW_BY_THREAD, VIEW_BY_PROCESS,
    VIEW_BY_MODULE, VIEW_BY_FILE, VIEW_BY_LINE, VIEW_BY_LABEL, VIEW_BY_VALUE, VIEW_CALLERS,
    VIEW_CALLEES, VIEW_SLOWEST, VIEW_CALLS, VIEW_STACKS, VIEW_INFO, VIEW_SUGGEST_EXCLUSIONS;

extern const struct view VIEW_ALLOCATIONS, VIEW_ALLOCATIONS_BY_PATH, VIEW_LOCKS, VIEW_IO;

extern const struct view VIEW_BY_RANK, VIEW_IMBALANCE;

#define NO_RANKS "no trace is of a rank; start the program with mpirun or srun, and name the folder"

extern const struct field TREE_FIELDS[]; /* `id`, `parent` and `depth` */

#endif
