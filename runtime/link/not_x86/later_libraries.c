#include "runtime/link/later_libraries.h"

void later_libraries_watch(void)
{
}

void later_libraries_unwatch(void)
{
}
