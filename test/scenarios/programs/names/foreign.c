// Functions with the symbols of other compilers, for which the runtime must have the same names as
// the analyzer.
//: calls plate::relax 1
//: calls twice<int> 1
//: calls shop::Größe::total 1
//: calls <r::Größe<42>>::größe 1
#include <trace/trace.h>

static volatile int sink;

#define FUNCTION(name, symbol)                                                                     \
    void name(void) __asm__(symbol);                                                               \
    void name(void)                                                                                \
    {                                                                                              \
        sink++;                                                                                    \
    }

FUNCTION(flang, "_QMplatePrelax")
FUNCTION(constrained, "_Z5twiceITkSt8integraliET_S0_")
FUNCTION(older_rust, "_ZN4shop13Gr$uf6$$udf$e5total17h0123456789abcdefE")
FUNCTION(newer_rust, "_RNvMCs6GmmlP4bgsG_1rINtB2_u9Gre_6ka8iKj2a_Eu9gre_6ka8iB2_")

int main(void)
{
    static const char *const names[] = {"plate::relax", "twice<int>", "shop::Größe::total",
                                        "<r::Größe<42>>::größe"};
    trace_capture *capture = trace_capture_begin();
    flang();
    constrained();
    older_rust();
    newer_rust();
    trace_capture_end(capture);
    int wrong = 0;
    for (int i = 0; i < 4; i++)
        wrong += trace_capture_calls(capture, names[i]) != 1;
    trace_capture_destroy(capture);
    return wrong;
}
