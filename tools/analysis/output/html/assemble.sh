#!/bin/sh
# Prints the report's page without its data: page/index.html with each @NAME@ line filled in.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C

# The modules become one script, so their top-level names must differ. main.js starts the page.
own_code() {
    cat page/*/*.js page/main.js | sed -e '/^import .*;$/d' -e '/^import /,/;$/d' \
        -e 's/^export //'
}

libraries() {
    cat vendor/d3/*.js vendor/d3-flame-graph/*.js
}

own_style() {
    cat page/*.css
}

# d3-flame-graph adds this to the page when it loads.
library_style() {
    # shellcheck disable=SC2016 # the backquotes are JavaScript's
    tr '\n' '\1' <vendor/d3-flame-graph/d3-flamegraph.umd.min.js |
        sed 's/.*textContent=`\([^`]*\)`.*/\1/' | tr '\1' '\n'
}

licences() {
    for folder in vendor/*; do
        printf '<h3>%s</h3><pre>' "${folder#vendor/}"
        sed -e 's/&/\&amp;/g' -e 's/</\&lt;/g' "$folder/LICENSE"
        echo '</pre>'
    done
}

hash_of() {
    printf "'sha256-%s'" \
        "$("$1" | sha256sum | cut -c1-64 | tr a-f A-F | basenc --base16 -d | base64)"
}

policy() {
    echo "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:;" \
        "require-trusted-types-for 'script';" \
        "script-src $(hash_of libraries) $(hash_of own_code);" \
        "style-src $(hash_of library_style) $(hash_of own_style)"
}

while IFS= read -r line; do
    case $line in
    @POLICY@) printf '<meta http-equiv="Content-Security-Policy" content="%s">\n' "$(policy)" ;;
    @STYLE@) printf '<style>' && own_style && echo '</style>' ;;
    @LIBRARIES@) printf '<script>' && libraries && echo '</script>' ;;
    @CODE@) printf '<script type="module">' && own_code && echo '</script>' ;;
    @LICENCES@) licences ;;
    *) printf '%s\n' "$line" ;;
    esac
done <page/index.html
