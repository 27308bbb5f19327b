#include "tools/ctl/process/linux/detour.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tools/ctl/process/linux/procfs.h"

/* The code ends where a page does. */
enum { PAGE_BYTES = 4096, CODE_BYTES = DETOUR_CODE_BYTES, CODE_OFFSET = PAGE_BYTES - CODE_BYTES };

bool call_read_memory(pid_t id, uint64_t address, void *to, size_t bytes)
{
    return process_vm_readv(id, &(struct iovec){to, bytes}, 1,
                            &(struct iovec){(void *)address, bytes}, 1, 0) == (ssize_t)bytes;
}

bool call_write_memory(pid_t id, uint64_t address, const void *from, size_t bytes)
{
    int memory = open(proc_path(id, "mem").text, O_WRONLY | O_CLOEXEC);
    bool is_written = memory >= 0 && pwrite(memory, from, bytes, (off_t)address) == (ssize_t)bytes;
    if (memory >= 0)
        close(memory);
    return is_written;
}

uint64_t call_auxiliary(const struct call *call, uint64_t type)
{
    struct buffer vector = {0};
    proc_read(call->id, "auxv", &vector);
    unsigned word = call->is_32_bit ? 4 : 8;
    uint64_t value = 0;
    for (size_t at = 0; at < vector.bytes && !value; at += 2 * (size_t)word)
        if (span_fixed(buffer_span(&vector), at, word) == type)
            value = span_fixed(buffer_span(&vector), at + word, word);
    buffer_deinit(&vector);
    return value;
}

/* The section headers are the last part of the vDSO. */
uint64_t detour_place_code(const struct call *call, const uint8_t code[DETOUR_CODE_BYTES])
{
    uint64_t vdso = call_auxiliary(call, AT_SYSINFO_EHDR);
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    if (!vdso || !call_read_memory(call->id, vdso, &header, sizeof header) ||
        memcmp(&header, ELFMAG, SELFMAG) != 0)
        return 0;
    uint64_t end =
        vdso + (call->is_32_bit ? header.narrow.e_shoff + header.narrow.e_shnum * sizeof(Elf32_Shdr)
                                : header.wide.e_shoff + header.wide.e_shnum * sizeof(Elf64_Shdr));
    uint64_t address = (end - 1) / PAGE_BYTES * PAGE_BYTES + CODE_OFFSET;
    uint8_t present[CODE_BYTES];
    if (address < end || !call_read_memory(call->id, address, present, CODE_BYTES))
        return 0;
    return memcmp(present, code, CODE_BYTES) == 0 ||
                   (memcmp(present, (uint8_t[CODE_BYTES]){0}, CODE_BYTES) == 0 &&
                    call_write_memory(call->id, address, code, CODE_BYTES))
               ? address
               : 0;
}

uint64_t detour_offset(pid_t id, uint64_t pc, const uint8_t code[DETOUR_CODE_BYTES],
                       uint64_t most_bytes)
{
    uint8_t present[CODE_BYTES];
    uint64_t offset = pc % PAGE_BYTES - CODE_OFFSET;
    return offset <= most_bytes && call_read_memory(id, pc - offset, present, CODE_BYTES) &&
                   memcmp(present, code, CODE_BYTES) == 0
               ? offset
               : CODE_BYTES;
}
