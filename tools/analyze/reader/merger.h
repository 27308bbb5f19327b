/* Adds replayed traces to a profile, one after another. One thread at a time. */
#ifndef TOOLS_ANALYZE_READER_MERGER_H
#define TOOLS_ANALYZE_READER_MERGER_H

#include "tools/analyze/reader/ending.h"
#include "tools/analyze/reader/identity.h"
#include "tools/analyze/reader/path_table.h"

struct merger {
    struct profile *profile;
    struct identities identities;
    struct path_table paths;
};

/* All but merger_deinit return false without memory. */

bool merger_init(struct merger *merger, struct profile *profile);
void merger_deinit(struct merger *merger);

bool merger_add(struct merger *merger, struct trace_file *file, const struct tally *tally,
                const struct ending *ending);

/* Gives the profile its paths. */
bool merger_finish(struct merger *merger);

#endif
