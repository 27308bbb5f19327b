# Writes the detailed map that Delphi would have for shop.pas. The input is what objdump prints for
# Free Pascal's build of it, with -h -t --dwarf=decodedline.

function number(hex,    i, value) {
    sub(/^0x/, "", hex)
    for (i = 1; i <= length(hex); i++)
        value = 16 * value + index("0123456789abcdef", substr(hex, i, 1)) - 1
    return value
}

BEGIN {
    ORS = "\r\n"
    count = split("Spin TCart.Price TCart.Total Checkout Serve", names, " ")
}

$2 == ".text" && $1 == 0 {
    base = number($4)
    print "\r\n Start         Length     Name                   Class"
    print sprintf(" 0001:%s %08XH .text                   CODE", toupper($4), number($3))
    print "\r\nDetailed map of segments\r\n"
    print sprintf(" 0001:00000000 %08X C=CODE     S=.text    G=(none)   M=Shop     ACBP=A9", number($3))
    print "\r\n  Address             Publics by Name\r\n"
}

/\(sec +1\)/ && $NF !~ /^[._]|^DEBUG/ {
    name = "System.@" $NF
    gsub(/[$]/, "", name)
    for (i = 1; i <= count; i++) {
        routine = toupper(names[i])
        sub(/.*[.]/, "", routine)
        if ($NF ~ "^P[$]SHOP.*[$]_" routine "($|[$])")
            name = "Shop." names[i]
    }
    print sprintf(" 0001:%08X       %s", number($(NF - 1)), name)
}

$1 == "shop.pas" && $2 ~ /^[0-9]+$/ {
    if (!lines++)
        print "\r\nLine numbers for Shop(C:\\Code\\Shop.dpr) segment .text\r\n"
    printf "%6d 0001:%08X%s", $2, number($3) - base, lines % 4 ? "" : ORS
}
