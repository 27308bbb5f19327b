/* The ways in which a program is built and run. */
#include "variants.h"

#define GCC "gcc", "g++"
#define CLANG "clang", "clang++"

#define FULL "-finstrument-functions"

/* These hook only the calls that survive optimisation. A scenario's paths hold for them when no
 * function is inlined or merged with an identical one. */
#define FENTRY                                                                                     \
    "-pg -mfentry -minstrument-return=call -fno-optimize-sibling-calls -fno-partial-inlining "     \
    "-fno-inline -fno-ipa-icf"
#define AFTER_INLINING "-finstrument-functions-after-inlining -fno-inline"

#define PENTER                                                                                     \
    FENTRY " -mfentry-name=_penter -include " TEST_SOURCE_DIR                                      \
           "/test/scenarios/programs/windows/no_gprof.h"

#define HERE &native_target

#define COUNT "TRACE_TINY=count"

// clang-format off
const struct variant one_build[] = {
    {"gcc-O2", GCC, "-O2", FULL, "", HERE},
    {0},
};

const struct variant both_compilers[] = {
    {"gcc-O2",   GCC,   "-O2", FULL, "", HERE},
    {"clang-O2", CLANG, "-O2", FULL, "", HERE},
    {0},
};

const struct variant usual_builds[] = {
    {"gcc-O2",   GCC,   "-O2", FULL, "", HERE},
    {"clang-O2", CLANG, "-O2", FULL, "", HERE},
    {"gcc-O0",   GCC,   "-O0", FULL, "", HERE},
    {"clang-O0", CLANG, "-O0", FULL, "", HERE},
    {0},
};

#define LEVEL(name, flags)                          \
    {"gcc" name,   GCC,   flags, FULL, "", HERE}, \
    {"clang" name, CLANG, flags, FULL, "", HERE}

const struct variant every_level[] = {
    LEVEL("-O0",    "-O0 -fomit-frame-pointer"),
    LEVEL("-O0-fp", "-O0 -fno-omit-frame-pointer"),
    LEVEL("-O1",    "-O1 -fomit-frame-pointer"),
    LEVEL("-O2",    "-O2 -fomit-frame-pointer"),
    LEVEL("-O3-fp", "-O3 -fno-omit-frame-pointer"),
    {0},
};

const struct variant fentry_builds[] = {
    {"fentry-O2", GCC, "-O2", FENTRY, "", HERE},
    {"fentry-O0", GCC, "-O0", FENTRY, "", HERE},
    {0},
};

const struct variant cheaper_builds[] = {
    {"fentry-O2",         GCC,   "-O2", FENTRY,         "", HERE},
    {"fentry-O0",         GCC,   "-O0", FENTRY,         "", HERE},
    {"after-inlining-O2", CLANG, "-O2", AFTER_INLINING, "", HERE},
    {0},
};

const struct variant every_hook[] = {
    {"gcc-O2",            GCC,   "-O2", FULL,           "", HERE},
    {"clang-O2",          CLANG, "-O2", FULL,           "", HERE},
    {"fentry-O2",         GCC,   "-O2", FENTRY,         "", HERE},
    {"after-inlining-O2", CLANG, "-O2", AFTER_INLINING, "", HERE},
    {0},
};

const struct variant counting_tiny[] = {
    {"gcc-O2",    GCC,   "-O2", FULL,   COUNT, HERE},
    {"clang-O2",  CLANG, "-O2", FULL,   COUNT, HERE},
    {"fentry-O2", GCC,   "-O2", FENTRY, COUNT, HERE},
    {0},
};

#define WHOLE "-fno-inline -fno-partial-inlining -fno-ipa-icf"

const struct variant unchanged_builds[] = {
    {"gcc-O2",   GCC,   "-O2 " WHOLE,      "-DTRACE_DISABLE", "", &unchanged_target},
    {"clang-O2", CLANG, "-O2 -fno-inline", "-DTRACE_DISABLE", "", &unchanged_target},
    {"gcc-O0",   GCC,   "-O0",             "-DTRACE_DISABLE", "", &unchanged_target},
    {0},
};

#define MINGW "x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-g++"
#define PDB "--target=x86_64-w64-mingw32 -gcodeview -fuse-ld=lld -Wl,--pdb= -Qunused-arguments " \
            "-L$(dirname $(x86_64-w64-mingw32-gcc -print-libgcc-file-name))"
#define WINE_GCC    {"mingw-O2",  MINGW, "-O2", FULL,   "", &wine_target}
#define WINE_PENTER {"penter-O2", MINGW, "-O2", PENTER, "", &wine_target}

const struct variant wine_build[] = {WINE_GCC, {0}};
const struct variant wine_penter_build[] = {WINE_PENTER, {0}};
const struct variant wine_both_hooks[] = {WINE_GCC, WINE_PENTER, {0}};
const struct variant wine_pdb_build[] = {{"pdb-O2", CLANG, "-O2 " PDB, FULL, "", &wine_target}, {0}};

#define ARM_GCC "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++"

#define ARM_CLANG "clang --target=aarch64-linux-gnu", "clang++ --target=aarch64-linux-gnu"
#define SIGNED "-O2 -mbranch-protection=standard"

const struct variant aarch64_build[] = {{"gcc-O2", ARM_GCC, "-O2", FULL, "", &aarch64_target}, {0}};

const struct variant aarch64_builds[] = {
    {"gcc-O2",       ARM_GCC,   "-O2",                          FULL, "", &aarch64_target},
    {"clang-O2",     ARM_CLANG, "-O2",                          FULL, "", &aarch64_target},
    {"gcc-O0",       ARM_GCC,   "-O0",                          FULL, "", &aarch64_target},
    {"gcc-signed",   ARM_GCC,   SIGNED " -fomit-frame-pointer", FULL, "", &aarch64_target},
    {"clang-signed", ARM_CLANG, SIGNED " -fomit-frame-pointer", FULL, "", &aarch64_target},
    {0},
};

const struct variant ppc64el_build[] = {
    {"gcc-O2", "powerpc64le-linux-gnu-gcc", "false", "-O2", FULL, "", &ppc64el_target},
    {0},
};

const struct variant musl_build[] = {{"gcc-O2", "musl-gcc", "false", "-O2", FULL, "", &musl_target}, {0}};
// clang-format on
