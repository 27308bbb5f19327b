/* Reads the names of zones and the sets of labels from a live file. One thread at a time. */
#ifndef TOOLS_ANALYSIS_RECOVER_LIVE_TEXTS_H
#define TOOLS_ANALYSIS_RECOVER_LIVE_TEXTS_H

#include "tools/analysis/read/live_file.h"

/* Adds the labels that the catalog lacks, and puts a function_record without an id into `zones`
 * for each zone's id. It reads the list as it is now. Damage makes it DECODER_MALFORMED, but the
 * rest is still read. */
enum decoder_status live_texts_read(const struct live_file *live, struct catalog *catalog,
                                    struct keyed_table *zones);

#endif
