"""The benchmark's command line: runs the chosen sections and prints their figures as Markdown.

Exit status: 0 when every limit holds, 1 when one is missed, 2 when a section cannot run.
"""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path

import machine
from figures import Figure, Table, markdown
from rig import CannotRun, Rig

SECTIONS = {
    path.stem.replace("_", "-"): import_module(f"sections.{path.parent.name}.{path.stem}")
    for path in sorted(Path(__file__).parent.glob("sections/*/[a-z]*.py"))
}
USUAL_SECTIONS = [name for name, section in SECTIONS.items() if not hasattr(section, "ON_REQUEST")]


def section_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in SECTIONS:
            raise argparse.ArgumentTypeError(f"no section '{name}' among {', '.join(SECTIONS)}")
    return names


def run_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="make's BUILD folder")
    parser.add_argument("--sections", type=section_names, default=USUAL_SECTIONS,
                        help=f"some of {','.join(SECTIONS)}")
    parser.add_argument("--runs", type=run_count, default=5, help="runs behind each median")
    return parser.parse_args()


def run_section(name: str, build: Path, runs: int) -> tuple[list[Figure], bool]:
    """Prints the section. Returns its figures, and whether it ran to its end."""
    results: list[Figure | Table] = []
    failure = None
    try:
        with Rig(build, runs) as rig:
            for result in SECTIONS[name].measure(rig):
                results.append(result)
    except (CannotRun, OSError) as error:
        failure = error

    figures = [result for result in results if isinstance(result, Figure)]
    tables = [result for result in results if isinstance(result, Table)]
    if figures:
        tables.insert(0, Table(Figure.COLUMNS, [figure.cells() for figure in figures]))
    print(f"\n### {name}")
    for table in tables:
        print(f"\n{markdown(table)}")
    if failure:
        print(f"\n**Cannot run:**\n\n```\n{failure}\n```")
    sys.stdout.flush()
    return figures, failure is None


def main() -> int:
    arguments = parse_arguments()
    started = time.monotonic()
    print(machine.describe())
    print(f"- Runs behind each median: {arguments.runs}", flush=True)

    figures: list[Figure] = []
    failed = []
    for name in arguments.sections:
        found, finished = run_section(name, arguments.build, arguments.runs)
        figures += found
        if not finished:
            failed.append(name)

    limits = [figure.meets_limit for figure in figures if figure.limit]
    aims = [figure.meets_aim for figure in figures if figure.aim]
    print(f"\nMet {sum(limits)} of {len(limits)} limits and {sum(aims)} of {len(aims)} aims, "
          f"in {time.monotonic() - started:.0f} s.")
    if failed:
        print(f"Could not run: {', '.join(failed)}.")
        return 2
    return 0 if all(limits) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
