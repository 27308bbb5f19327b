/* Finds the latest checkpoint of a summary. A checkpoint is a copy of all totals, which the process
 * writes now and then into an area at the end of its trace. Any thread may call this. */
#ifndef TOOLS_ANALYSIS_READ_CHECKPOINT_H
#define TOOLS_ANALYSIS_READ_CHECKPOINT_H

#include "core/format/records.h"

/* Stores the record and the chunks of the undamaged checkpoint with the highest generation. Returns
 * false if there is none. */
bool checkpoint_find(struct span area, struct checkpoint_record *record, struct span *chunks);

#endif
