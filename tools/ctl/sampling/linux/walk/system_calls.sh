#!/bin/sh
# Prints the C source of the tables of system_calls.h.
# Usage: system_calls.sh PROCESSOR COMPILER...
set -e
processor=$1
shift

# Usage: print_table NAME HEADER COMPILER...
print_table() {
    table=$1 include="#include <$2>"
    shift 2
    macros=$(echo "$include" | "$@" -dM -E -)
    echo "const char *const ${table}[] = {"
    {
        echo "$include"
        echo "$macros" | sed -n -e '/__NR_syscalls/d' -e '/__NR_arch_specific/d' \
            -e 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p'
    } | "$@" -P -E -
    echo "};"
    echo "const size_t ${table}_COUNT = sizeof $table / sizeof *$table;"
}

echo '#include "tools/ctl/sampling/linux/walk/system_calls.h"'
[ "$processor" = generic ] || print_table SYSTEM_CALLS asm/unistd.h "$@"
[ "$processor" != x86 ] || print_table SYSTEM_CALLS_32 asm/unistd_32.h "$@"
