/* Carries out the commands that trace-ctl leaves in the live file: start, stop, flush and snapshot.
 * For the writer. */
#ifndef RUNTIME_WRITER_CONTROL_H
#define RUNTIME_WRITER_CONTROL_H

#include "runtime/writer/writer.h"

/* Answers the command that is waiting, if there is one. */
void control_answer(struct writer *writer);

#endif
