# Prints a tool's man page. VERSION and DATE come from the environment.

function print_lines(text,    lines, count, i) {
    count = split(text, lines, "\n")
    for (i = 1; i < count; i++)
        print roff(lines[i])
}

function print_options(page,    i, last_heading) {
    last_heading = "Options"
    for (i = 1; i <= options; i++) {
        if (page_of[i] != page)
            continue
        if (heading_of[i] != last_heading)
            print ".SS " (last_heading = heading_of[i])
        print ".TP"
        printf "%s", roff((letter[i] == "" ? "" : "`" letter[i] "`, ") "`" name[i] "`")
        print (value[i] == "" ? "" : " \\fI" value[i] "\\fR")
        print roff(help[i])
    }
}

function print_commands(    page) {
    for (page = 2; page <= pages; page++) {
        print ".SS " roff(usage[page])
        print_lines(substr(opening[page], length(command_of[page] ": ") + 1))
        print_options(page)
    }
}

function print_page(    is_ctl, status) {
    is_ctl = tool == "trace-ctl"
    print ".TH " roff(toupper(tool)) " 1 " ENVIRON["DATE"] " \"trace " ENVIRON["VERSION"] "\""
    print ".nh\n.ad l\n.SH NAME"
    print roff(tool " - " (is_ctl ? "look inside traced processes" : "report on call traces"))
    print ".SH SYNOPSIS\n" roff("`" tool "`" substr(usage[1], length(tool) + 1))
    print ".SH DESCRIPTION"
    print_lines(opening[1])
    print (commands ? ".SH COMMANDS" : ".SH OPTIONS")
    print_options(1)
    print_commands()
    status = substr(closing[1], index(closing[1], "Exit status: ") + length("Exit status: "))
    print ".SH EXIT STATUS"
    print_lines(status)
    print ".SH SEE ALSO\n.BR " roff(is_ctl ? "trace-analyze" : "trace-ctl") " (1),\n.BR trace (7)"
    print ".PP\nThe manual, in\n.I share/doc/trace/docs/reference/" roff(tool) ".md"
    print "under the prefix."
}

END {
    print_page()
}
