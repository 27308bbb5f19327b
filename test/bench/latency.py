"""Compares the latency of an order server with that of an untraced one, on a host that is noisy.

Both servers run side by side, and take turns at short rounds of requests. The host's speed changes
little between two neighbouring rounds, and the median of many such pairs sets aside the rounds in
which the host stalled.
"""

import math
import re
import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from figures import RATIO, Bound, Figure, at_most, duration
from rig import CannotRun, Command, Rig, failure

PER_SECOND = 10_000
# A round lasts as long as two of the writer's sweeps.
ROUND_REQUESTS = 1_000
ROUNDS = 20
REQUESTS = ROUNDS * ROUND_REQUESTS
STATISTICS = ("p50", "p99", "max")
# An untraced p99 is about twice the p50. Far above that it shows the host's stalls, and not ours.
MOST_TAIL_RATIO = 4

Latencies = dict[str, float]


@dataclass(frozen=True)
class Server:
    pid: int
    port: str


Contender = Callable[[], AbstractContextManager[Server]]


@contextmanager
def serving(rig: Rig, command: Command, **settings: str) -> Iterator[Server]:
    with rig.start(command, **settings) as process:
        assert process.stdout
        greeting = process.stdout.readline().split()
        if greeting:
            yield Server(process.pid, greeting[-1])
            process.terminate()
        _, stderr = process.communicate()
    if process.returncode != 0 or stderr or not greeting:
        raise failure(command, process.returncode, stderr)


def untraced(rig: Rig) -> AbstractContextManager[Server]:
    return serving(rig, rig.command("plain", "orders-server"))


def start_client(rig: Rig, server: Server) -> AbstractContextManager["subprocess.Popen[str]"]:
    return rig.start(
        rig.command("plain", "orders-client", server.port, ROUND_REQUESTS, PER_SECOND, ROUNDS))


def run_round(client: "subprocess.Popen[str]") -> Latencies:
    assert client.stdin and client.stdout
    print(file=client.stdin, flush=True)
    line = client.stdout.readline()
    found = {name: 1e3 * float(us) for name, us in re.findall(r"(\S+) ([\d.]+) us", line)}
    if not set(STATISTICS) <= set(found):
        raise CannotRun(f"the client printed: {line}")
    return found


@dataclass(frozen=True)
class Comparison:
    ours: list[Latencies]
    untraced: list[Latencies]

    def ratios(self, statistic: str) -> list[float]:
        return sorted(a[statistic] / b[statistic] for a, b in zip(self.ours, self.untraced))

    def ratio(self, statistic: str) -> float:
        return statistics.median(self.ratios(statistic))

    def interval(self, statistic: str) -> str:
        """The median ratio's 95% confidence interval, by the sign test."""
        ratios = self.ratios(statistic)
        outside = int(len(ratios) / 2 - math.sqrt(len(ratios)))
        return f"{ratios[outside]:.2f} to {ratios[-1 - outside]:.2f}"

    def figure(self, name: str, limit: float | None = None, aim: float | None = None) -> Figure:
        """A limit counts as missed if the host stalled too often for any cost to show."""
        base_ns = median_ns(self.untraced, "p99")
        figure = at_most(f"order server, {name}: p99 ÷ untraced", self.ratio("p99"), RATIO, limit,
                         aim, f"{self.interval('p99')}; {duration(median_ns(self.ours, 'p99'))} "
                         f"against {duration(base_ns)}")
        if not figure.limit or base_ns <= MOST_TAIL_RATIO * median_ns(self.untraced, "p50"):
            return figure
        return replace(figure, limit=Bound(figure.limit.text, False),
                       basis=f"the host is too noisy to tell: {figure.basis}")


def median_ns(rounds: list[Latencies], statistic: str) -> float:
    return statistics.median(each[statistic] for each in rounds)


def compare(rig: Rig, contender: Contender) -> Comparison:
    """Starts both servers anew for each run. `partial(untraced, rig)` gives a control."""
    result = Comparison([], [])
    for _ in range(rig.runs):
        with (contender() as ours, untraced(rig) as base,
              start_client(rig, ours) as our_client, start_client(rig, base) as base_client):
            for _ in range(ROUNDS):
                result.untraced.append(run_round(base_client))
                result.ours.append(run_round(our_client))
    return result
