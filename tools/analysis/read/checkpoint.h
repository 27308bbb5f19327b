/* Finds the checkpoint that counts in a checkpoint area. Any thread. */
#ifndef TOOLS_ANALYSIS_READ_CHECKPOINT_H
#define TOOLS_ANALYSIS_READ_CHECKPOINT_H

#include "core/format/records.h"

/* Stores the sound one of the highest generation, and its chunks. False if there is none. */
bool checkpoint_find(struct span area, struct checkpoint_record *record, struct span *chunks);

#endif
