#include "tools/analyze/help.h"

#include <stdio.h>
#include <string.h>

#include "tools/analyze/messages.h"

enum { HELP_COLUMN = 24 };

void print_option(const struct option *option)
{
    int columns = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    columns += printf("--%s %s", option->name, option->value ? option->value : "");
    for (const char *line = option->help; *line; columns = 0) {
        size_t bytes = strcspn(line, "\n");
        printf("%*s%.*s\n", HELP_COLUMN - columns, "", (int)bytes, line);
        line += bytes + (line[bytes] != '\0');
    }
}

void print_help(void)
{
    puts("Usage: " PROGRAM_NAME " [FILE...] [VIEW] [OPTION...]\n"
         "\n"
         "Reports on traces of programs built with -finstrument-functions and -ltrace.\n"
         "With no FILE it reads " DEFAULT_TRACE ". Several files, or a directory, merge.\n"
         "\n"
         "Views:");
    for (const struct view *const *view = VIEWS; *view; view++)
        print_option(&(struct option){
            .name = (*view)->name, .value = (*view)->value, .help = (*view)->help});
    for (const struct option *option = OPTIONS; option->name; option++) {
        if (option->heading)
            printf("\n%s:\n", option->heading);
        print_option(option);
    }
    puts("\n"
         "Exit status: 0 with a report, 1 when a rule of --fail-if is breached or with\n"
         "--strict when events are missing, 2 for a wrong call or a file that cannot be\n"
         "read or written.");
}
