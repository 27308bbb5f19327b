/* A target is a system that scenario programs are built for. It says where the runtime for that
 * system is installed, and how its programs are run on this machine. */
#ifndef SCENARIOS_TARGETS_H
#define SCENARIOS_TARGETS_H

#include "scratch.h"

#include <stdbool.h>

#define WINDOWS_STAGE TEST_BUILD_DIR "/windows/stage"
#define AARCH64_STAGE TEST_BUILD_DIR "/aarch64/stage"
#define PPC64EL_STAGE TEST_BUILD_DIR "/ppc64el/stage"
#define MUSL_STAGE TEST_BUILD_DIR "/musl/stage"

#define LINK_WITH_RPATH(stage) "-L" stage "/lib -Wl,-rpath," stage "/lib -ltrace"

/* These go before the name of a program, to run it. */
#define WINE "WINEPATH=" WINDOWS_STAGE "/bin wine"
/* qemu is the static build, because the dynamic builds of 7.2 abort when a threaded program's child
 * starts a thread. pauth-impdef replaces Arm's cipher for signing pointers, which is slow to
 * emulate. */
#define QEMU_AARCH64 "qemu-aarch64-static -cpu max,pauth-impdef=on -L /usr/aarch64-linux-gnu"
#define QEMU_PPC64EL "qemu-ppc64le-static -L /usr/powerpc64le-linux-gnu"

struct target {
    const char *stage;   /* where its runtime is installed */
    const char *flags;   /* for compiling and linking */
    const char *link;    /* adds the runtime */
    const char *program; /* the file that is built */
    const char *plugin_suffix;
    const char *command; /* runs that file */
    bool ends_lines_with_crlf;
};

extern const struct target native_target, unchanged_target, wine_target, aarch64_target,
    ppc64el_target, musl_target;

#endif
