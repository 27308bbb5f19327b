/* The systems that programs are built for. */
#include "targets.h"

#define LINUX(stage, flags, launcher)                                                              \
    {                                                                                              \
        stage, "-pthread" flags, LINK_WITH_RPATH(stage), "program", "so", launcher "./program",    \
            false                                                                                  \
    }
#define EMULATED " -DSLOWDOWN=10"

const struct target native_target = LINUX(STAGE, "", "");
const struct target unchanged_target = {STAGE, "-pthread", "", "program", "so", "./program", false};
const struct target aarch64_target = LINUX(AARCH64_STAGE, EMULATED, QEMU_AARCH64 " ");
const struct target ppc64el_target = LINUX(PPC64EL_STAGE, EMULATED, QEMU_PPC64EL " ");
const struct target musl_target = LINUX(MUSL_STAGE, "", "");

/* -static keeps the compiler's own DLLs out. The macros keep most of <windows.h> out, and with it
 * most of the time to compile. */
const struct target wine_target = {WINDOWS_STAGE,
                                   "-static -pthread -DWIN32_LEAN_AND_MEAN -D_X86INTRIN_H_INCLUDED",
                                   "-L" WINDOWS_STAGE "/lib -ltrace",
                                   "program.exe",
                                   "dll",
                                   WINE " ./program.exe",
                                   true};
