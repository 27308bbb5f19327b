"""GDB loads this with the runtime, so that it can debug code that got hooks at run time.

Hooks move a few instructions of each function. A breakpoint on one of those would not be met, so
that function gets its own code back first. To step, GDB sets breakpoints of which it tells nobody,
so before that all code is put back.
The layouts are those of core/format/attach_block.h and core/hooking/{plan,origins}.h.
"""

import bisect
import contextlib
import struct
from typing import Any, Iterator, NamedTuple

import gdb

BLOCK = struct.Struct("<32s24xQ")  # its version, and where the list of modules begins
LAYOUT = b" 3"
MODULE = struct.Struct("<3Q16x4Q8x2Q")  # a flag follows, which says that hooks are missing
PATCH = struct.Struct("<IB?x8s8sx")
PART = struct.Struct("<I16x")
WORD = struct.Struct("<Q")
ORIGIN_OF_COPY = 2
SHORT_REACH = 132
BREAKPOINT = b"\xcc"
STEPPING = ("step", "next", "until", "advance", "jump")


class Patch(NamedTuple):
    """New bytes for the code. One that does not lead out is a short jump to an island."""

    at: int
    size: int
    leads_out: bool
    code: bytes
    before: bytes

    def target(self) -> int:
        """Where the jump leads."""
        distance = self.code[self.size - (4 if self.leads_out else 1):self.size]
        return self.at + self.size + int.from_bytes(distance, "little", signed=True)


def read(address: int, size: int) -> bytes:
    """Some of the process's memory."""
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


class Module:
    """The plan of a module's hooks. A part is a function, or a piece that was split off one."""

    def __init__(self, address: int, listing: tuple[int, ...]) -> None:
        _, code, size, patches, patches_size, origins, origins_size, parts, parts_size = listing
        self.flag = address + MODULE.size
        self.code = range(code, code + size)
        self.patches = sorted(Patch(code + at, *rest)
                              for at, *rest in PATCH.iter_unpack(read(patches, patches_size)))
        self.moved = {code + (row % 2**32 >> 2)
                      for row, in WORD.iter_unpack(read(origins, origins_size))
                      if row % 4 == ORIGIN_OF_COPY}
        self.starts = [code + start for start, in PART.iter_unpack(read(parts, parts_size))]
        self.starts.append(code + size)

    def part_at(self, address: int) -> range:
        """The addresses of a part, with the padding after it."""
        index = bisect.bisect(self.starts, address)
        return range(self.starts[index - 1], self.starts[index])

    def patches_in(self, start: int, stop: int) -> list[Patch]:
        """Those that begin between two addresses."""
        first, end = (bisect.bisect(self.patches, (at,)) for at in (start, stop))
        return self.patches[first:end]

    def restore(self, span: range) -> bool:
        """Takes the hooks out of whole parts, and out of those that have an island there."""
        code = bytearray(read(span.start, len(span)))
        written = [patch for patch in self.patches_in(span.start, span.stop)
                   if code.startswith(patch.code[:patch.size], patch.at - span.start)]
        if not written:
            return False
        gates = [patch
                 for patch in self.patches_in(span.start - SHORT_REACH, span.stop + SHORT_REACH)
                 if not patch.leads_out and patch.target() in span]
        islands = {gate.target() for gate in gates}
        leave({patch.at: patch.target() for patch in written if patch.at in islands})
        for at, size, _, _, before in written:
            code[at - span.start:at - span.start + size] = before[:size]
        gdb.selected_inferior().write_memory(span.start, code)
        gdb.selected_inferior().write_memory(self.flag, WORD.pack(True))
        for gate in gates:
            if gate.at not in span:
                self.restore(self.part_at(gate.at))
        return True


def leave(islands: dict[int, int]) -> None:
    """Has each thread that stands on one of these jumps take it."""
    if not islands:
        return
    selected, level = gdb.selected_thread(), gdb.selected_frame().level()
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        frame = gdb.newest_frame()
        while frame and frame.pc() not in islands:
            frame = frame.older()
        if frame:
            frame.select()
            gdb.execute(f"set var $pc = {islands[frame.pc()]}")
    selected.switch()
    gdb.execute(f"select-frame level {level}")


KNOWN: dict[tuple[int, ...], Module] = {}


def modules() -> Iterator[Module]:
    """Those that have, or once had, hooks. There are none without a process."""
    try:
        block = int(gdb.parse_and_eval("(long) &trace_attach_block"))
        version, link = BLOCK.unpack(read(block, BLOCK.size))
        link, = WORD.unpack(read(link, WORD.size))
    except gdb.error:
        return
    while link and version.rstrip(b"\0").endswith(LAYOUT):
        listing = MODULE.unpack(read(link, MODULE.size))
        yield KNOWN.get(listing) or KNOWN.setdefault(listing, Module(link, listing))
        link = listing[0]


def make_way(module: Module, span: range, subject: str) -> None:
    """The module may have been unloaded."""
    with contextlib.suppress(gdb.MemoryError):
        if module.restore(span):
            print(f"trace: {subject} has no hooks from here on, to make way for the debugger")


def renew_breakpoints() -> None:
    """GDB takes a breakpoint that it finds in the code for the program's own, and would step over
    one byte there. Setting this path makes it look at the code again."""
    level = gdb.selected_frame().level()
    gdb.execute(f"set solib-search-path {gdb.parameter('solib-search-path') or ''}", to_string=True)
    gdb.execute(f"select-frame level {level}")


def on_breakpoint(point: Any) -> None:
    """One on a function's first instruction is safe as it is."""
    was_on_breakpoint = False
    for module in modules():
        places = [location.address for location in point.locations
                  if location.address in module.moved and location.address not in module.starts]
        with contextlib.suppress(gdb.MemoryError):
            was_on_breakpoint |= any(read(at, 1) == BREAKPOINT for at in places)
        for at in places:
            make_way(module, module.part_at(at), f"the function of breakpoint {point.number}")
    if was_on_breakpoint:
        renew_breakpoints()


def add_to_hook(command: str) -> None:
    """GDB runs the command hook-NAME before NAME. The user may have defined one already."""
    lines = []
    if f'"hook-{command}"' in gdb.execute("show user", to_string=True):
        lines = gdb.execute(f"show user hook-{command}", to_string=True).splitlines()[1:]
    gdb.execute("\n".join([f"define hook-{command}", "trace-remove-hooks", *lines, "end"]))


class Removal(gdb.Command):  # type: ignore[misc]
    """Takes out all hooks that trace has put into the program's code."""

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        """The command has no arguments."""
        for module in modules():
            make_way(module, module.code, gdb.solib_name(module.code.start) or "the program")


# GDB loads the script anew with each run. A command that failed here would make it lose the run.
if "trace-remove-hooks" not in gdb.execute("complete trace-remove-", to_string=True):
    Removal("trace-remove-hooks", gdb.COMMAND_RUNNING)
    for stepping in STEPPING:
        add_to_hook(stepping)
    gdb.events.breakpoint_created.connect(on_breakpoint)
    gdb.events.breakpoint_modified.connect(on_breakpoint)
for each in gdb.breakpoints():
    on_breakpoint(each)
