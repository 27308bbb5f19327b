/* A variant is one way to build and run a scenario: a compiler, its flags, the kind of hooks and a
 * target. Each list below ends with a variant that has no name. */
#ifndef SCENARIOS_VARIANTS_H
#define SCENARIOS_VARIANTS_H

#include "targets.h"

struct variant {
    const char *name;
    const char *cc, *cxx;
    const char *flags;
    const char *hooks; /* given when compiling only: linking with -pg would start gprof */
    const char *environment;
    const struct target *target;
};

extern const struct variant one_build[];      /* GCC at -O2 */
extern const struct variant both_compilers[]; /* GCC and Clang at -O2 */
extern const struct variant usual_builds[];   /* GCC and Clang at -O0 and -O2 */
extern const struct variant every_level[];    /* both at -O0 to -O3, some with frame pointers */
extern const struct variant fentry_builds[];  /* GCC's -mfentry */
extern const struct variant cheaper_builds[]; /* -mfentry, and Clang's hooks after inlining */
extern const struct variant every_hook[];     /* one build for each way to call the hooks */
extern const struct variant counting_tiny[];  /* GCC, Clang and -mfentry under TRACE_TINY=count */
/* For trace-ctl run, with no hooks and no inlining: GCC and Clang at -O2, and GCC at -O0. */
extern const struct variant unchanged_builds[];

extern const struct variant wine_build[];        /* MinGW's GCC at -O2 */
extern const struct variant wine_penter_build[]; /* MinGW, calling _penter and _pexit */
extern const struct variant wine_both_hooks[];   /* wine_build and wine_penter_build */
extern const struct variant wine_pdb_build[];    /* Clang and lld, with a PDB */
extern const struct variant aarch64_build[];     /* GCC at -O2 */
extern const struct variant aarch64_builds[];    /* GCC and Clang, some with signed returns */
extern const struct variant ppc64el_build[];     /* GCC at -O2, for C only */
extern const struct variant musl_build[];        /* GCC at -O2, for C only */

#endif
