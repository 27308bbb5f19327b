/* A library that trace-ctl run preloads beside the runtime. The loader starts it before all other
 * code, even before the program's .preinit_array. Its start files then call __gmon_start__, and so
 * the hooks are in place for the program's first function. */

/* AddressSanitizer would refuse to run a program into which other libraries were preloaded. */
__attribute__((visibility("default"))) const char *
sanitizer_options(void) __asm__("__asan_default_options");

const char *sanitizer_options(void)
{
    return "verify_asan_link_order=0";
}
