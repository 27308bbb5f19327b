/* Reads the names of zones and the sets of labels from a live file. One thread at a time. */
#ifndef TOOLS_ANALYSIS_RECOVER_LIVE_TEXTS_H
#define TOOLS_ANALYSIS_RECOVER_LIVE_TEXTS_H

#include "tools/analysis/read/live_file.h"

/* Adds the sets of labels that the catalog lacks. For each zone it puts a function_record without
 * an id into `zones`, under the id of the zone's text. It reads the list as it is now, so it may be
 * called again while the process runs. After damage it returns DECODER_MALFORMED, but still reads
 * the rest. */
enum decoder_status live_texts_read(const struct live_file *live, struct catalog *catalog,
                                    struct keyed_table *zones);

#endif
