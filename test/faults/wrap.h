/* Replaces a function for all callers in other files, with the linker's --wrap. rules.mk finds each
 * use of WRAP and passes the option. */
#ifndef TEST_FAULTS_WRAP_H
#define TEST_FAULTS_WRAP_H

/* Opens the definition of the replacement, which can call the original as real_NAME. */
#define WRAP(result, name, ...)                                                                    \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                      \
    result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                      \
    result wrap_##name(__VA_ARGS__)

#endif
