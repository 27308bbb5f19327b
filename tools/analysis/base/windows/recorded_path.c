#include "tools/analysis/base/recorded_path.h"

#include <string.h>

/* Network paths are refused, because Windows would log in to whichever server a stranger's trace
 * names. So are paths that start with "\??\", which lead to any device, servers among them. */
const char *recorded_path_here(const char *recorded)
{
    size_t slashes = strspn(recorded, "/\\");
    return slashes > 1 || (slashes && recorded[1] == '?') ? "" : recorded;
}
