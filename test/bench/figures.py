"""A measured figure, the bounds that it is held against, and how both print as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Unit:
    template: str
    suffix: str

    def show(self, value: float, limit: float | None = None) -> str:
        """With more digits if it would otherwise be taken for its limit."""
        text = self.template.format(value)
        is_mistakable = limit is not None and limit != value and text == self.template.format(limit)
        return (f"{value:.4g}" if is_mistakable else text) + self.suffix


RATIO = Unit("{:.2f}", "×")
PERCENT = Unit("{:+.1f}", "%")
POINTS = Unit("{:.1f}", " points")
BYTES = Unit("{:.3f}", " B")
KIB = Unit("{:.1f}", " KiB")
MILLISECONDS = Unit("{:.2f}", " ms")
MILLIONS = Unit("{:.0f}", " M calls")
NUMBER = Unit("{:g}", "")


@dataclass(frozen=True)
class Bound:
    text: str
    met: bool


@dataclass(frozen=True)
class Figure:
    COLUMNS: ClassVar[Sequence[str]] = ("figure", "measured", "must reach", "aim", "result", "from")

    name: str
    measured: str
    limit: Bound | None
    aim: Bound | None
    basis: str

    @property
    def meets_limit(self) -> bool:
        return self.limit is None or self.limit.met

    @property
    def meets_aim(self) -> bool:
        return self.aim is not None and self.aim.met and self.meets_limit

    def verdict(self) -> str:
        if not self.meets_limit:
            return "**MISSED**"
        if self.meets_aim:
            return "met, aim too"
        return "met" if self.limit else ""

    def cells(self) -> list[str]:
        bounds = [bound.text if bound else "" for bound in (self.limit, self.aim)]
        return [self.name, self.measured, *bounds, self.verdict(), self.basis]


def at_most(name: str, value: float, unit: Unit, limit: float | None = None,
            aim: float | None = None, basis: str = "") -> Figure:
    bounds = [None if most is None else Bound(f"≤ {most:g}{unit.suffix}", value <= most)
              for most in (limit, aim)]
    return Figure(name, unit.show(value, limit), bounds[0], bounds[1], basis)


def at_least(name: str, value: float, unit: Unit, limit: float | None, aim: float | None,
             basis: str) -> Figure:
    bounds = [None if least is None else Bound(f"≥ {least:g}{unit.suffix}", value >= least)
              for least in (limit, aim)]
    return Figure(name, unit.show(value, limit), bounds[0], bounds[1], basis)


def time_error(name: str, shown_ns: float, true_ns: float, limit: float, aim: float) -> Figure:
    """How far a reported time is from the true one. The bounds are in percent."""
    error = 100 * (shown_ns / true_ns - 1)
    bounds = [Bound(f"± {most:.0f}%", abs(error) <= most) for most in (limit, aim)]
    return Figure(name, PERCENT.show(error), bounds[0], bounds[1],
                  f"{duration(shown_ns)}, untraced {duration(true_ns)}")


def duration(ns: float) -> str:
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if ns >= scale:
            return f"{ns / scale:.4g} {unit}"
    return f"{ns:.4g} ns"


def mebibytes(size_bytes: float) -> str:
    return f"{size_bytes / 2**20:.2f} MiB"


def millions(count: float) -> str:
    return f"{count / 1e6:.1f} M"


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


def markdown(table: Table) -> str:
    """Padded, so that it also reads well in a terminal."""
    widths = [max(3, *map(len, column)) for column in zip(table.columns, *table.rows)]
    lines = [table.columns, ["-" * width for width in widths], *table.rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
