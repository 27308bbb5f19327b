// Calls the functions of shapes.S.
//: path main 1
//: path main;by_table 400
//: path main;in_parts 300
//: path main;in_parts;named_leaf 100
//: path main;in_parts;GetCurrentThreadId 100
//: path main;guarded_load 200
//: path main;guarded_load;GetCurrentThreadId 200
//: path main;keeps_rbx 100
//: path main;keeps_rbx;in_parts 100
//: path main;keeps_rbx;in_parts;GetCurrentThreadId 100
//: path main;catches_all 100
//: path main;catches_all;in_parts 100
//: path main;catches_all;in_parts;GetCurrentThreadId 100
#include "../../program.h"

#include <windows.h>

int by_table(int which);
int in_parts(const int *value, int path);
unsigned guarded_load(const int *value);
int keeps_rbx(void);
int catches_all(void);

int main(void)
{
    int value = 20;
    for (int i = 0; i < 100; i++) {
        CHECK(by_table(0) == 2 && by_table(1) == 2 && by_table(2) == 71 && by_table(3) == 71);
        in_parts(&value, 0);
        CHECK(in_parts(&value, 1) == 5 && in_parts(&value, 2) == value);
        CHECK(guarded_load(&value) == 41 && guarded_load(NULL) != 41);
        CHECK(keeps_rbx() && catches_all() == 7);
    }
    return 0;
}
