#include "tools/analysis/base/recorded_path.h"

#include <strings.h>

/* Wine shows the root of the file system to its programs as the drive Z. */
const char *recorded_path_here(const char *recorded)
{
    return strncasecmp(recorded, "Z:/", 3) == 0 ? recorded + 2 : recorded;
}
