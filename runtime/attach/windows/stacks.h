/* Puts the calls that the program's threads are in at an attach into the trace. */
#ifndef RUNTIME_ATTACH_WINDOWS_STACKS_H
#define RUNTIME_ATTACH_WINDOWS_STACKS_H

/* For the thread that attaches, once the hooks are in place. */
void stacks_record_all(void);

#endif
