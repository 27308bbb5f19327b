/* The names of a run's files. With out.trc as the setting, they are
 *
 *     out[.crashed][.rank-N][.PID[.N]].trc, each perhaps with .live,
 *     out[.crashed][.rank-N][.PID[.N]].PID.snapshot-N.trc, with .PID.part until it is whole.
 *
 * A pattern is the setting as an absolute path, with FILE_NAME_PID in the place of %p. Any thread
 * with signals blocked. */
#ifndef RUNTIME_FILES_FILE_NAMES_H
#define RUNTIME_FILES_FILE_NAMES_H

#include "runtime/platform/os.h"

#define FILE_NAME_PID "\001"

struct file_name {
    bool is_crashed, is_of_rank, is_live, is_snapshot, is_unfinished;
    uint64_t rank;
    uint64_t pid; /* the first number, or 0 */
};

/* These append to `out`, and return it as text. */
const char *file_name_pattern(struct buffer *out);
const char *file_name_with_pid(struct buffer *out, const char *pattern, uint64_t pid);
/* Puts `infix` before the path's extension. */
const char *file_name_with_infix(struct buffer *out, const char *path, const char *infix);
/* The nth name, from 0, that a process tries when it cannot have this one. */
const char *file_name_of_sibling(struct buffer *out, const char *path, uint64_t pid, uint64_t n);

/* Whether the path is a name of the open file. */
bool file_name_leads_to(const char *path, int descriptor);

/* False unless the name is one of a run's. Both are without their folder. It uses no heap. */
bool file_name_parse(const char *pattern, const char *name, struct file_name *parts);

/* What the keeper may do for a process that has given up its privileges. */
bool file_name_allows(const char *pattern, enum os_file_action action, const char *name);

#endif
