# Checks that the code depends on other folders in one direction only, as docs/architecture.md lays out.
#
# Given source files, it checks their includes. Given `-v objects=FOLDER` and the output of `nm -APg`
# for objects under that folder, it checks which symbols each object uses. That also finds a call
# through a header of a lower layer to a function that a higher layer defines.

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

function may_use(user, path) {
    return layer_of(path) != "" && index(usable[user], " " layer_of(path) " ")
}

function complain(place, text) {
    print place ": " text > "/dev/stderr"
    failed = 1
}

BEGIN {
    layer("core/base")
    layer("core/format", "core/base")
    layer("core/replay", "core/format")
    layer("core/names", "core/base")
    layer("core/code", "core/base")
    layer("core/hooking", "core/code core/format")
    layer("core/objects", "core/names core/code")
    layer("core/hooking/pe", "core/hooking core/objects")
    layer("core/signatures", "core/objects core/format")
    layer("bindings", "core/names")

    layer("runtime/injection", "core/base")
    layer("runtime/platform", "core/replay core/signatures core/hooking/pe runtime/injection")
    layer("runtime/state", "runtime/platform")
    layer("runtime/threads", "runtime/state")
    layer("runtime/functions", "runtime/state")
    layer("runtime/files", "runtime/state")
    layer("runtime/patch", "runtime/functions")
    layer("runtime/hooking", "runtime/patch")
    layer("runtime/store", "runtime/functions runtime/files runtime/threads")
    layer("runtime/capture", "runtime/hooking runtime/threads")
    layer("runtime/writer", "runtime/store runtime/capture")
    layer("runtime/record", "runtime/threads")
    layer("runtime/stack", "runtime/record")
    layer("runtime/hooks", "runtime/stack runtime/writer")
    layer("runtime/api", "runtime/hooks")
    layer("runtime/interpose", "runtime/hooks")
    layer("runtime/attach", "runtime/hooks")
    layer("runtime/link", "runtime/interpose runtime/api runtime/attach")
    layer("runtime/attach/linux/x86", "runtime/link")

    layer("tools/platform", "core/replay core/objects core/hooking core/signatures")
    layer("tools/analysis/base", "tools/platform")
    layer("tools/analysis/model", "tools/analysis/base")
    layer("tools/analysis/read", "tools/analysis/model")
    layer("tools/analysis/recover", "tools/analysis/read")
    layer("tools/analysis/replay/digest", "tools/analysis/recover")
    layer("tools/analysis/replay", "tools/analysis/replay/digest")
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

    layer("tools/ctl/process", "runtime/injection tools/analysis/request")
    layer("tools/ctl/hotspot", "tools/analysis/base")
    layer("tools/ctl/sampling", "tools/ctl/process tools/ctl/hotspot")
    layer("tools/ctl/measure", "tools/ctl/sampling")
    layer("tools/ctl/attach", "tools/ctl/process")
    layer("tools/ctl/run", "tools/ctl/process tools/console core/hooking")
    layer("tools/ctl/commands", "tools/ctl/run tools/ctl/attach tools/ctl/measure tools/options")
    layer("tools/ctl", "tools/ctl/commands")

    # core/ leaves these to the program that links it: the allocator, the compressor, and the string
    # functions of the C library, of which the runtime has its own.
    left_to_the_program = "^(memory_resize|compressor_[a-z_]+|(mem|str)[a-z]+)$"
    # A static program's execvp calls this function of the C library. Only the shared library, which
    # has no need of that call, defines one of its own.
    of_the_c_library = "^execvpe$"
}

objects == "" && FNR == 1 {
    own = layer_of(FILENAME)
    if (own == "")
        complain(FILENAME, "its folder is no layer in test/layers.awk")
}

objects == "" && own != "" && /^[ \t]*#[ \t]*include[ \t]*"/ {
    split($0, quoted, "\"")
    if (!may_use(own, quoted[2]))
        complain(FILENAME ":" FNR, own "/ may not include " quoted[2])
}

# A line is "FOLDER/PATH.o: SYMBOL TYPE ...". The types U, w and v mean that the object uses the symbol.
objects != "" {
    object = substr($1, length(objects) + 2, length($1) - length(objects) - 2)
    if ($3 ~ /^[Uwv]$/) {
        user[++uses] = object
        used[uses] = $2
    } else {
        definers[$2] = definers[$2] " " object
    }
}

# A symbol that no object defines comes from a library of the system.
function check_use(object, symbol,    count, parts, i) {
    if ((object ~ /^core\// && symbol ~ left_to_the_program) || symbol ~ of_the_c_library)
        return
    count = split(definers[symbol], parts, " ")
    for (i = 1; i <= count; i++)
        if (may_use(layer_of(object), parts[i]))
            return
    if (count)
        complain(object, layer_of(object) "/ may not use " symbol " of " parts[1])
}

END {
    for (use = 1; use <= uses; use++)
        check_use(user[use], used[use])
    if (objects != "" && !uses)
        complain(objects, "nm listed no symbols")
    exit failed
}
