/* Carries out the orders that other processes leave in the live file. For the writer. */
#ifndef RUNTIME_WRITER_CONTROL_H
#define RUNTIME_WRITER_CONTROL_H

void control_answer(void);

#endif
