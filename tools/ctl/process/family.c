#include "tools/ctl/process/family.h"

#include <unistd.h>

struct descent {
    pid_t pid, parent;
    uint64_t start_time;
};

static void read_descents(struct buffer *descents)
{
    struct buffer all = {0};
    proc_list_processes(&all);
    for (size_t i = 0; i < id_count(&all); i++) {
        pid_t pid = ids_in(&all)[i];
        struct proc_stat stat;
        if (pid == getpid() || !proc_read_process(pid, &stat))
            continue;
        if (stat.state == 'Z' && stat.thread_count <= 1)
            continue;
        struct descent descent = {pid, stat.parent, stat.start_time};
        buffer_put(descents, &descent, sizeof descent);
    }
    buffer_deinit(&all);
}

void family_list(pid_t pid, struct buffer *ids)
{
    struct buffer descents = {0};
    read_descents(&descents);
    struct descent *all = (void *)descents.data;
    buffer_put(ids, &pid, sizeof pid);
    for (size_t next = 0; next < id_count(ids); next++) {
        pid_t parent = ids_in(ids)[next];
        struct proc_stat stat = {0};
        proc_read_process(parent, &stat);
        /* Windows keeps the id of a parent that has ended, which a younger process may now have. */
        for (size_t i = 0; i < descents.bytes / sizeof *all; i++)
            if (all[i].parent == parent && all[i].pid != pid &&
                all[i].start_time >= stat.start_time)
                buffer_put(ids, &all[i].pid, sizeof(pid_t));
    }
    buffer_deinit(&descents);
}
