# Prints a tool's part of docs/reference/options.md.

# Outside code spans, Markdown would read these characters as markup.
function markdown(text) {
    gsub(/[<>|*[]/, "\\\\&", text)
    return text
}

function spelling(option) {
    return (letter[option] == "" ? "" : "`" letter[option] "`, ") "`" name[option] \
        (value[option] == "" ? "" : " " value[option]) "`"
}

function print_options(page,    i, last_heading) {
    last_heading = ""
    for (i = 1; i <= options; i++) {
        if (page_of[i] != page)
            continue
        if (heading_of[i] != last_heading)
            print "\n| " (last_heading = heading_of[i]) " | |\n|---|---|"
        print "| " spelling(i) " | " markdown(help[i]) " |"
    }
}

function print_pages(    page) {
    for (page = 1; page <= pages; page++) {
        print "\n" (page == 1 ? "## " tool : "### " tool " " command_of[page])
        print "\n    " usage[page] "\n"
        printf "%s", markdown(opening[page])
        print_options(page)
        if (closing[page] != "")
            printf "\n%s", markdown(closing[page])
    }
}

END {
    print_pages()
}
