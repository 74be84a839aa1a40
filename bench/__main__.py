"""Time mpirage beside SimGrid, and print the tables of docs/performance.md."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import cases, interfaces, scale, versus
from bench.cases import HERE
from bench.lab import Lab, RunError
from bench.tables import Table, replace_section

ROOT = HERE.parent
PAGE = ROOT / "docs" / "performance.md"
TABLES = ("replay", "live", "wider-replay", "wider-live")


def suites(picture: Path | None) -> dict[str, Callable[[Lab], Table]]:
    return {
        **{name: partial(versus.compare, name=name) for name in TABLES},
        "replay-interfaces": interfaces.replays,
        "live-interfaces": interfaces.live_runs,
        "ranks": partial(scale.by_ranks, picture=picture),
        "steps": scale.by_steps,
        "figures": interfaces.single_figures,
    }


def machine(lab: Lab) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else os.uname().machine
    cores = os.cpu_count()
    return f"Measured on {cores} cores ({processor}), beside SimGrid {lab.simgrid_version}."


def build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "mpirage"


def parse() -> argparse.Namespace:
    names = list(suites(None))
    cli = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    cli.add_argument("suites", nargs="*", help=f"any of {', '.join(names)} (default: all)")
    cli.add_argument("--mpirage", type=Path, help="the binary (default: a new release build)")
    cli.add_argument("--docs", action="store_true", help="rewrite the page and its plot")
    cli.add_argument("--repeats", type=int, default=9, help="the most runs of a short case")
    cli.add_argument(
        "--retime",
        action="append",
        default=[],
        choices=TABLES,
        help="time SimGrid's faster solver again on this suite, in place of the kept results",
    )
    cli.add_argument(
        "--work",
        type=Path,
        default=ROOT / "target" / "bench",
        help="keeps the workloads, 3 GB in all, and SimGrid's results (default: target/bench)",
    )
    args = cli.parse_args()
    args.suites = args.suites or names
    if unknown := set(args.suites) - set(names):
        cli.error(f"no suite `{min(unknown)}`: choose among {', '.join(names)}")
    if not shutil.which("smpirun"):
        cli.error("`smpirun` is not on PATH: install SimGrid (Debian: libsimgrid-dev)")
    return args


def main() -> int:
    args = parse()
    lab = Lab(args.mpirage or build(), args.work, args.repeats)
    known = suites(PAGE.with_suffix(".svg") if args.docs else None)
    sections = {"machine": machine(lab)}
    print(sections["machine"])
    for name in args.retime:
        for case in cases.read(name):
            lab.simgrid_anew(case)
    for name in args.suites:
        print(f"\n## {name}\n")
        try:
            sections[name] = str(known[name](lab))
        except RunError as error:
            print(f"error: {error}", file=sys.stderr)
    if args.docs:
        for name, content in sections.items():
            replace_section(PAGE, name, content)
    return 0 if sections.keys() >= set(args.suites) else 1


if __name__ == "__main__":
    sys.exit(main())
