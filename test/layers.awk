# Checks that the includes of the given files point one way, as docs/architecture.md lays out.

# A layer may use itself, those named here, and all that they may use.
function layer(name, below,    count, parts, i) {
    usable[name] = " " name " "
    count = split(below, parts, " ")
    for (i = 1; i <= count; i++)
        usable[name] = usable[name] usable[parts[i]]
}

# The innermost folder that is a layer.
function layer_of(path) {
    while (sub(/\/[^\/]*$/, "", path))
        if (path in usable)
            return path
    return ""
}

function complain(text) {
    print FILENAME ":" FNR ": " text > "/dev/stderr"
    failed = 1
}

BEGIN {
    layer("core/base")
    layer("core/format", "core/base")
    layer("core/replay", "core/format")
    layer("core/names", "core/base")
    layer("core/code", "core/base")
    layer("core/objects", "core/names core/code")
    layer("bindings", "core/names")

    layer("runtime/platform", "core/replay core/objects")
    layer("runtime/state", "runtime/platform")
    layer("runtime/threads", "runtime/state")
    layer("runtime/functions", "runtime/state")
    layer("runtime/files", "runtime/state")
    layer("runtime/patch", "runtime/functions")
    layer("runtime/store", "runtime/functions runtime/files runtime/threads")
    layer("runtime/capture", "runtime/patch runtime/threads")
    layer("runtime/writer", "runtime/store runtime/capture")
    layer("runtime/record", "runtime/threads")
    layer("runtime/stack", "runtime/record")
    layer("runtime/hooks", "runtime/stack runtime/writer")
    layer("runtime/api", "runtime/hooks")
    layer("runtime/interpose", "runtime/hooks")
    layer("runtime/link", "runtime/interpose")

    layer("tools/platform", "core/replay core/objects")
    layer("tools/analysis/base", "tools/platform")
    layer("tools/analysis/model", "tools/analysis/base")
    layer("tools/analysis/read", "tools/analysis/model")
    layer("tools/analysis/recover", "tools/analysis/read")
    layer("tools/analysis/replay", "tools/analysis/recover")
    layer("tools/analysis/merge", "tools/analysis/replay")
    layer("tools/analysis/cursor", "tools/analysis/merge")
    layer("tools/analysis/sources/debug_info", "tools/analysis/cursor")
    layer("tools/analysis/sources/linker_maps", "tools/analysis/sources/debug_info")
    layer("tools/analysis/sources", "tools/analysis/sources/linker_maps")
    layer("tools/analysis/report", "tools/analysis/sources")
    layer("tools/analysis/views", "tools/analysis/report")
    layer("tools/analysis/output/base", "tools/analysis/report")
    layer("tools/analysis/output/tables", "tools/analysis/output/base tools/analysis/views")
    layer("tools/analysis/compare", "tools/analysis/output/tables")
    layer("tools/analysis/output/exports", "tools/analysis/output/tables")
    layer("tools/analysis/output/html", "tools/analysis/compare")
    layer("tools/analysis/output", "tools/analysis/output/html tools/analysis/output/exports")
    layer("tools/analysis/request", "tools/analysis/output")

    layer("tools/console", "tools/analysis/request")
    layer("tools/options", "tools/console")
    layer("tools/analyze", "tools/options")

    layer("tools/ctl/process", "tools/analysis/request")
    layer("tools/ctl/measure", "tools/ctl/process")
    layer("tools/ctl/commands", "tools/ctl/measure tools/options")
    layer("tools/ctl", "tools/ctl/commands")
}

FNR == 1 {
    own = layer_of(FILENAME)
    if (own == "")
        complain("its folder is no layer in test/layers.awk")
}

own != "" && /^[ \t]*#[ \t]*include[ \t]*"/ {
    split($0, quoted, "\"")
    if (!index(usable[own], " " layer_of(quoted[2]) " ") || layer_of(quoted[2]) == "")
        complain(own "/ may not include " quoted[2])
}

END {
    exit failed
}
