#include "runtime/state/this_process.h"

struct process_state this_process;
