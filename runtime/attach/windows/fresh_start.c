#include "runtime/attach/fresh_start.h"

#include "core/base/cursor.h"
#include "core/objects/pe/pe.h"
#include "runtime/hooks/lifecycle/windows/entrance.h"
#include "runtime/platform/lasting.h"
#include "runtime/platform/windows/system.h"

extern const char own_base[] __asm__("__ImageBase");

static LASTING void *first_values;

static struct span own_section(const char *name)
{
    size_t bytes = pe_of((struct span){own_base, OS_PAGE_BYTES}, true).loaded_bytes;
    struct pe own = pe_of((struct span){own_base, bytes}, true);
    struct pe_section section;
    for (size_t i = 0; pe_section(&own, i, &section); i++)
        if (span_equal(section.name, span_of_text(name)))
            return section.contents;
    return (struct span){own_base, 0};
}

/* The copy is made before the list of belongings begins, and so stays. */
bool fresh_start_prepare(void)
{
    struct span values = own_section(".data");
    if (!first_values && (first_values = os_map(values.bytes + 1)))
        memcpy(first_values, values.data, values.bytes);
    return first_values && system_list_belongings();
}

void fresh_start(void)
{
    struct span values = own_section(".data"), zeroes = own_section(".bss");
    system_release_thread_ids();
    system_give_back_all();
    memcpy((void *)values.data, first_values, values.bytes);
    memset((void *)zeroes.data, 0, zeroes.bytes);
    entrance.start++;
}
