/* Processes that start together take turns at clearing a folder and picking their names, by a file
 * that is there only meanwhile. For the writer. */
#ifndef RUNTIME_FILES_TURN_H
#define RUNTIME_FILES_TURN_H

#include "core/base/buffer.h"

struct turn {
    struct buffer path;
    int file; /* negative if the process goes on without a turn */
};

/* Waits for the turn at the names that are derived from `plain_path`. Returns false if a rank finds
 * meanwhile that another has cleared the folder for their job. Call turn_end in either case. */
bool turn_begin(struct turn *turn, const char *plain_path);
void turn_end(struct turn *turn);

#endif
