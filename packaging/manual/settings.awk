# Prints trace(7): the template, which is the second file, with the table of settings of the first,
# docs/reference/settings.md, in the place of @SETTINGS@. VERSION and DATE come from the
# environment.

BEGIN {
    FS = " *[|] *"
    settings = ""
}

function without_links(text) {
    gsub(/\]\([^)]*\)|\[/, "", text)
    return text
}

NR == FNR {
    if (/^[|] `TRACE_/)
        settings = settings ".TP\n" roff($2) "\n" roff(without_links($3)) "\n.br\nDefault: " roff($4) "\n"
    next
}

$0 == "@SETTINGS@" {
    printf "%s", settings
    next
}

{
    sub(/@VERSION@/, ENVIRON["VERSION"])
    sub(/@DATE@/, ENVIRON["DATE"])
    print
}
