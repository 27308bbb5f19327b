#include "tools/ctl/process/traceable.h"

#include <unistd.h>

#include "tools/analysis/base/regular_file.h"

const char *traceable_objection(const char *path)
{
    int file = regular_file_open(path);
    if (file < 0)
        return "cannot be read, so its code cannot be hooked";
    struct span image = regular_file_map(file);
    close(file);
    const char *objection = traceable_objection_to(image);
    regular_file_unmap(image);
    return objection;
}
