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

#define COUNT "TRACE_TINY=count"

// clang-format off
const struct variant one_build[] = {
    {"gcc-O2", GCC, "-O2", FULL, ""},
    {0},
};

const struct variant both_compilers[] = {
    {"gcc-O2",   GCC,   "-O2", FULL, ""},
    {"clang-O2", CLANG, "-O2", FULL, ""},
    {0},
};

const struct variant usual_builds[] = {
    {"gcc-O2",   GCC,   "-O2", FULL, ""},
    {"clang-O2", CLANG, "-O2", FULL, ""},
    {"gcc-O0",   GCC,   "-O0", FULL, ""},
    {"clang-O0", CLANG, "-O0", FULL, ""},
    {0},
};

#define LEVEL(level)                                                                \
    {"gcc" level,         GCC,   level " -fomit-frame-pointer",    FULL, ""},       \
    {"gcc" level "-fp",   GCC,   level " -fno-omit-frame-pointer", FULL, ""},       \
    {"clang" level,       CLANG, level " -fomit-frame-pointer",    FULL, ""},       \
    {"clang" level "-fp", CLANG, level " -fno-omit-frame-pointer", FULL, ""}

const struct variant every_level[] = {LEVEL("-O0"), LEVEL("-O1"), LEVEL("-O2"), LEVEL("-O3"), {0}};

const struct variant fentry_builds[] = {
    {"fentry-O2", GCC, "-O2", FENTRY, ""},
    {"fentry-O0", GCC, "-O0", FENTRY, ""},
    {0},
};

const struct variant cheaper_builds[] = {
    {"fentry-O2",         GCC,   "-O2", FENTRY,         ""},
    {"fentry-O0",         GCC,   "-O0", FENTRY,         ""},
    {"after-inlining-O2", CLANG, "-O2", AFTER_INLINING, ""},
    {0},
};

const struct variant every_hook[] = {
    {"gcc-O2",            GCC,   "-O2", FULL,           ""},
    {"clang-O2",          CLANG, "-O2", FULL,           ""},
    {"fentry-O2",         GCC,   "-O2", FENTRY,         ""},
    {"after-inlining-O2", CLANG, "-O2", AFTER_INLINING, ""},
    {0},
};

const struct variant counting_tiny[] = {
    {"gcc-O2",    GCC,   "-O2", FULL,   COUNT},
    {"clang-O2",  CLANG, "-O2", FULL,   COUNT},
    {"fentry-O2", GCC,   "-O2", FENTRY, COUNT},
    {0},
};
// clang-format on
