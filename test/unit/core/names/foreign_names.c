/* The symbols of Fortran, Rust, Free Pascal and recent Clang, and of functions with several
 * versions. They are from gfortran 12, Flang 19, rustc 1.96, FPC 3.2 and Clang 19. */
#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/names/function_name.h"
#include "core/names/itanium/itanium_rewrite.h"
#include "core/objects/elf.h"
#include "core/objects/elf_ifunc.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/sources/debug_info/binary.h"

#include <stdlib.h>

CLI_SUITE(core_foreign_names);

/* Without a signature, that is the symbol. */
static void expect_names(const char *const cases[][3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct span symbol = span_of_text(cases[i][0]);
        cli_expect_text(converted_span(function_name, symbol), cases[i][1]);
        cli_expect_text(converted_span(function_signature, symbol), cases[i][cases[i][2] ? 2 : 0]);
    }
}

Test(core_foreign_names, versions)
{
    static const char *const cases[][3] = {
        {"scale.default", "scale"},
        {"scale.avx512f.0", "scale"},
        {"scale.sse4.2.2", "scale"},
        {"scale.arch_x86_64_v3", "scale"},
        {"scale._Msve2Mbf16", "scale"},
        {"scale.resolver", "scale", "scale"},
        {"_Z5scalev.resolver", "scale", "scale()"},
        {"_Z2mvi.avx2_fma", "mv", "mv(int) [clone .avx2_fma]"},
        {"main.shared", "main.shared"},
        {"Shop.Cart.default", "Shop.Cart.default"},
    };
    expect_names(cases, COUNT_OF(cases));
}

Test(core_foreign_names, free_pascal)
{
    static const char *const cases[][3] = {
        {"SYSTEM_$$_BEGINTHREAD$TTHREADFUNC$$LONGWORD", "SYSTEM.BEGINTHREAD",
         "SYSTEM.BEGINTHREAD(TTHREADFUNC)"},
        {"SYSTEM$_$TOBJECT_$__$$_CREATE$$TOBJECT", "SYSTEM.TOBJECT.CREATE",
         "SYSTEM.TOBJECT.CREATE()"},
        {"P$SHOP_$$_SPIN", "SHOP.SPIN", "SHOP.SPIN()"},
        {"p$shop$_$checkout$pointer$$longint_$$_fin$00000005", "shop.checkout.fin",
         "shop.checkout.fin(00000005)"},
        {"SYSTEM_$$_$plus$VARIANT$VARIANT$$VARIANT", "SYSTEM.plus",
         "SYSTEM.plus(VARIANT, VARIANT)"},
        {"U_$P$SHOP_$$_WORK", "U_$P$SHOP_$$_WORK"},
        {"SHOP_$$_", "SHOP_$$_"},
    };
    expect_names(cases, COUNT_OF(cases));
}

/* lld names the slot of an IFUNC whose address is taken. */
Test(core_foreign_names, the_slot_of_an_ifunc_leads_to_its_resolver_on_aarch64)
{
    builder_write_file("app.c", span_of_text("void *choose(void) { return 0; }\n"
                                             "void work(void) __attribute__((ifunc(\"choose\")));\n"
                                             "void *start(void) { return work; }\n"));
    for (int has_bti = 0; has_bti < 2; has_bti++) {
        cli_must(
            cli_text("clang --target=aarch64-linux-gnu -mbranch-protection=%s -fno-pic -static "
                     "-nostdlib -fuse-ld=lld -Wl,-e,start app.c -o app",
                     has_bti ? "bti" : "none"));
        uint64_t slot = strtoull(cli_shell("llvm-nm app | grep ' work$'").out, NULL, 16);
        uint64_t resolver = strtoull(cli_shell("llvm-nm app | grep ' choose$'").out, NULL, 16);
        struct binary binary;
        cr_assert(slot != resolver && binary_open(&binary, "app"));
        cr_expect_eq(elf_ifunc_follow(binary.image, slot), resolver);
        cr_expect_eq(elf_ifunc_follow(binary.image, resolver), resolver);
        binary_close(&binary);
    }
}

Test(core_foreign_names, openmp_bodies)
{
    static const char *const cases[][3] = {
        {"solve._omp_fn.0", "solve"},
        {"solve.omp_outlined", "solve"},
        {"solve.omp_outlined_debug__.2", "solve"},
        {".omp_outlined.", ".omp_outlined."},
    };
    expect_names(cases, COUNT_OF(cases));
    cli_expect_text(converted(function_name, "_ZN4grid5solveEi.omp_outlined.1"), "grid::solve");
}

Test(core_foreign_names, fortran)
{
    static const char *const cases[][3] = {
        {"__plate_MOD_relax", "plate::relax"},
        {"__hot_plate_MOD_relax_all.constprop.0", "hot_plate::relax_all"},
        {"__plate.aes_MOD_helper", "plate::aes::helper"},
        {"__plate_MOD___copy_plate_Cell", "plate::__copy_plate_Cell"},
        {"_QMplateSedgePhelper", "plate::edge::helper"},
        {"_QMplateFrelaxPinner", "plate::relax::inner"},
        {"_QFPshow", "show"},
        {"MAIN__\x1fheat", "heat", "MAIN__"},
        {"solve_", "solve_"},
        {"__GI_MOD_x", "__GI_MOD_x"},
        {"__plate_MOD_", "__plate_MOD_"},
        {"_QMplate", "_QMplate"},
    };
    expect_names(cases, COUNT_OF(cases));
}

Test(core_foreign_names, rust)
{
    static const char *const cases[][3] = {
        {"_ZN1r7default5twice17h0123456789abcdefE.llvm.42", "r::default::twice",
         "r::default::twice::h0123456789abcdef.llvm.42"},
        {"_ZN47_$LT$r..default..S$u20$as$u20$r..Gr$uf6$$GT$$C$3fmt17h0123456789abcdefE",
         "<r::default::S as r::Grö>,::fmt", "<r::default::S as r::Grö>,::fmt::h0123456789abcdef"},
        {"_RINvNtCs6GmmlP4bgsG_1r7default5twicelEB4_", "r::default::twice::<i32>",
         "r::default::twice::<i32>"},
        {"_Reset", "_Reset"},
        {"_ZN9r17h0123456789abcdefE", "_ZN9r17h0123456789abcdefE"},
    };
    expect_names(cases, COUNT_OF(cases));
    cli_save_calls((const char *[]){"_ZN24_$LT$A$u20$as$u20$B$GT$_1f17h0123456789abcdefE",
                                    "_ZN1g17h0000000000000001E", "_ZN1g17h0000000000000002E",
                                    NULL});
    cli_expect_text(cli_labels(""), "<A as B>_::f\ng::h0000000000000001\ng::h0000000000000002\n");
}

Test(core_foreign_names, constraints_and_declared_parameters)
{
    static const char *const cases[][3] = {
        {"_Z5twiceITkSt8integraliET_S0_.cold", "twice<int>", "int twice<int>(int) [clone .cold]"},
        {"_Z5fixedITnDaLi3EEiv", "fixed<3>", "int fixed<3>()"},
        {"_Z4manyITpTnDaJLi1ELi2EEEiv", "many<1, 2>", "int many<1, 2>()"},
        {"_Z3bigIiQgtstT_Li1EEiS0_", "big<int>", "int big<int>(int)"},
        {"_Z4abbrITkSt14convertible_toIlEiEiT_RKSt6vectorIlSaIlEE", "abbr<int>",
         "int abbr<int>(int, std::vector<long, std::allocator<long> > const&)"},
        {"_Z8trailingIiEiT_QrQS0__Xplfp_Li1ERSt7same_asIiETSt6vectorIS0_SaIS0_EEE", "trailing<int>",
         "int trailing<int>(int)"},
        {"_ZN3BoxIiE3getEvQsr3stdE8integralIT_E", "Box<int>::get", "Box<int>::get()"},
        {"_ZN3BoxIiEF2frES0_QLb1E", "Box<int>::fr", "Box<int>::fr(Box<int>)"},
        {"_ZNH3BoxIiE4selfERS0_", "Box<int>::self", "Box<int>::self(Box<int>&)"},
        {"_ZZ5outerITkSt8integraliEiT_ENKUlS0_E_clIiEEDaS0_",
         "outer<int>(int)::{lambda(auto:1)#1}::operator()<int>",
         "auto outer<int>(int)::{lambda(auto:1)#1}::operator()<int>(int) const"},
        {"_ZNSt3__111__wrap_iterIPKcEC2B8ne190107IPcTnNS_9enable_ifIXsr14is_convertibleIT_S2_"
         "EE5valueEiE4typeELi0EEERKNS0_IS7_EE",
         "std::__1::__wrap_iter<char const*>::__wrap_iter<char*, 0>",
         "std::__1::__wrap_iter<char const*>::__wrap_iter<char*, 0>(std::__1::__wrap_iter<char*> "
         "const&)"},
        {"_Z1fITk1CIS9_EiEvv", "_Z1fITk1CIS9_EiEvv"},
    };
    expect_names(cases, COUNT_OF(cases));
}

Test(core_foreign_names, rewriting_keeps_the_meaning_of_every_function_of_libstdcxx)
{
    struct span rest =
        span_of_text(cli_shell("nm -j --defined-only $(g++ -print-file-name=libstdc++.a) | "
                               "grep -E '^_Z[NS][^.]*$' | sort -u")
                         .out);
    size_t count = 0;
    for (const char *end; rest.bytes && (end = memchr(rest.data, '\n', rest.bytes)); count++) {
        struct span symbol = {rest.data, (size_t)(end - (const char *)rest.data)};
        struct buffer older = {0};
        cr_assert(itanium_rewrite(symbol, true, &older), "%.*s", (int)symbol.bytes,
                  (const char *)symbol.data);
        const char *expected = converted_span(function_signature, symbol);
        const char *actual = converted_span(function_signature, buffer_span(&older));
        if (!strstr(expected, "[abi:") && strcmp(actual, expected) != 0)
            cli_expect_text(actual, expected);
        buffer_deinit(&older);
        rest = span_from(rest, symbol.bytes + 1);
    }
    cr_expect_gt(count, 1000);
}

Test(core_foreign_names, rewriting_bounds_its_depth_and_output)
{
    struct buffer deep = {0}, doubling = {0}, out = {0};
    append(&deep, "_Z1f");
    append_repeated(&deep, "P", 30000);
    append(&doubling, "_Z1f1a");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        append_format(&doubling, *digit == '0' ? "FS_S_E" : "FS%c_S%c_E",
                      *digit == 'A' ? '9' : *digit - 1, *digit == 'A' ? '9' : *digit - 1);
    append(&deep, "i");
    cr_expect(!itanium_rewrite(buffer_span(&deep), true, &out));
    out.bytes = 0;
    cr_expect(!itanium_rewrite(buffer_span(&doubling), true, &out));
    cr_expect(out.bytes > 100 << 10 && out.bytes < 1 << 20);
    buffer_deinit(&deep);
    buffer_deinit(&doubling);
    buffer_deinit(&out);
}

static bool has_program_name(struct span image)
{
    struct symbol_table symbols;
    cr_assert(elf_read_symbols(&symbols, image));
    bool is_there = false;
    for (size_t i = 0; i < symbols.count; i++)
        is_there |= span_ends_with(symbol_table_item(&symbols, i).symbol, "\x1fheat");
    symbol_table_deinit(&symbols);
    return is_there;
}

Test(core_foreign_names, damaged_dwarf_of_fortran_is_survived)
{
    cli_must("gfortran -O2 -fno-inline -g -shared -fPIC " TEST_SOURCE_DIR
             "/test/scenarios/programs/names/plate.f90 -o app");
    struct binary binary;
    cr_assert(binary_open(&binary, "app"));
    uint8_t *copy = calloc(binary.image.bytes, 1);
    struct span image = {copy, binary.image.bytes};
    elf_copy_names(binary.image, copy);
    cr_expect(has_program_name(image));
    size_t lost = 0;
    for (int i = 0; i < 2; i++) {
        struct elf_section section;
        cr_assert(elf_find_section(image, i ? ".debug_info" : ".debug_abbrev", &section));
        uint8_t *bytes = copy + ((const uint8_t *)section.bytes.data - copy);
        for (size_t bit = 0; bit < 8 * section.bytes.bytes; bit += 3) {
            bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
            lost += !has_program_name(image);
            bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
    }
    cr_expect_gt(lost, 0);
    free(copy);
    binary_close(&binary);
}
