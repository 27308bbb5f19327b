"""How long a linker map of 100 MB takes to load, in each layout."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import tracer
from figures import Figure, Unit, at_most, mebibytes
from rig import CannotRun, Rig

SECONDS = Unit("{:.2f}", " s")
MAP_BYTES = 100_000_000
FUNCTION_BYTES = 64
CODE_BYTES = 0x8000000

# The lines of a map, for a number of functions. The first is `first`, at the offset 0x1000.
Layout = Callable[[int], Iterator[str]]


def numbered(functions: int) -> Iterator[tuple[int, str]]:
    return zip(count(0, FUNCTION_BYTES), ["first", *(f"run{i}" for i in range(1, functions))])


def msvc(functions: int) -> Iterator[str]:
    yield " app\n\n Preferred load address is 0000000140000000\n\n Start Length Name Class\n"
    yield f" 0001:00000000 {CODE_BYTES:08x}H .text$mn CODE\n\n  Address  Publics by Value\n\n"
    for offset, name in numbered(functions):
        yield (f" 0001:{offset:08x}       ?{name}@@YAHAEBVCart@shop@@@Z"
               f" {0x140001000 + offset:016x} f   cart.obj\n")


def gnu(functions: int) -> Iterator[str]:
    yield "                0x0000000140000000    __image_base__ = 0x140000000\n\n"
    yield f".text           0x0000000140001000 {CODE_BYTES:#10x}\n"
    for offset, name in numbered(functions):
        address = f"                0x{0x140001000 + offset:016x}"
        yield f" .text$_Z{len(name)}{name}i\n{address}       0x40 cart.o\n"
        yield f"{address}                {name}(int)\n"


def lld(functions: int) -> Iterator[str]:
    yield f"Address  Size     Align Out     In      Symbol\n00001000 {CODE_BYTES:08x}  4096 .text\n"
    for offset, name in numbered(functions):
        yield f"{0x1000 + offset:08x} 00000040    16         cart.obj:(.text)\n"
        yield f"{0x1000 + offset:08x} 00000000     0                 {name}(int)\n"


def delphi(functions: int) -> Iterator[str]:
    yield f"\n Start Length Name Class\n 0001:00401000 {CODE_BYTES:08X}H .text CODE\n\n"
    for order in "Name", "Value":
        yield f"\n  Address             Publics by {order}\n\n"
        for offset, name in numbered(functions):
            yield f" 0001:{offset:08X}       Cart.TCart.{name}\n"
    yield "\nLine numbers for Cart(Cart.pas) segment .text\n\n"
    for offset, _ in numbered(functions):
        yield "".join(f"{10 + i:6} 0001:{offset + 8 * i:08X}" for i in range(4)) + "\n"


def write_map(path: Path, layout: Layout, encoding: str) -> None:
    def text(functions: int) -> bytes:
        return "".join(layout(functions)).replace("\n", "\r\n").encode(encoding)

    sample = 100_000
    path.write_bytes(text(sample * MAP_BYTES // len(text(sample)) + 1))


def measure(rig: Rig) -> Iterator[Figure]:
    rig.build(["traced"], "nothing")
    rig.build(["maps"], "trace")
    rig.run(rig.command("maps", "trace", tracer.TRACE))
    path = rig.scratch / "app.map"
    layouts: list[tuple[str, Layout, str]] = [
        ("MSVC", msvc, "utf-8"), ("MSVC, in UTF-16", msvc, "utf-16"), ("GNU ld", gnu, "utf-8"),
        ("lld", lld, "utf-8"), ("Delphi, with lines", delphi, "utf-8")]
    for name, layout, encoding in layouts:
        write_map(path, layout, encoding)
        load = partial(rig.run, [tracer.analyzer(rig), "--symbols", path, "--format", "json"])
        run = rig.medians({name: load})[name]
        report = json.loads(load().stdout)
        if report["warnings"] or not report["rows"][0]["function"].endswith("first"):
            raise CannotRun(f"the map of {name} did not name the functions: {report['warnings']}")
        yield at_most(name, run.wall_ns / 1e9, SECONDS, 2,
                      basis=f"{path.stat().st_size / 1e6:.0f} MB, {len(report['rows']):,} traced "
                            f"functions, {mebibytes(run.peak_bytes)}")
