#include "runtime/platform/host.h"

foreign_caller *_Atomic host_library_caller;
