/* Reads the names of zones, the sets of labels and the fused calls from a live file. One thread at
 * a time. */
#ifndef TOOLS_ANALYSIS_RECOVER_LIVE_TEXTS_H
#define TOOLS_ANALYSIS_RECOVER_LIVE_TEXTS_H

#include "tools/analysis/read/live_file.h"

/* Adds the sets of labels that the catalog lacks. For each zone it puts a function_record without
 * an id into `zones`, under the id of the zone's text. `fused` gets each struct
 * fused_calls likewise, unless it is NULL. It reads the list as it is now, so it may be
 * called again while the process runs. After damage it returns DECODER_MALFORMED, but still reads
 * the rest. */
enum decoder_status live_texts_read(const struct live_file *live, struct catalog *catalog,
                                    struct keyed_table *zones, struct keyed_table *fused);

#endif
