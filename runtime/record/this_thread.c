#include "runtime/record/this_thread.h"

THREAD_LOCAL struct hook_state hook_state;
