"""The tables of cases."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Case:
    """A trace to replay or, if it has a program, a live run on the same kind of platform."""

    name: str
    pattern: str
    topology: str
    ranks: int
    steps: int
    options: str = ""
    program: str | None = None
    argument: str = ""
    # Known answers, and the CPU time of the faster SimGrid release on another machine.
    result: str | None = None
    seconds: float | None = None
    reference_cpu: float | None = None


def live(program: str, topology: str, ranks: int, argument: int) -> Case:
    return Case(program, "solver", topology, ranks, 0, "--merged", program, str(argument))


def read(table: str) -> Iterator[Case]:
    lines = (HERE / "cases" / f"{table}.tsv").read_text().splitlines()
    for row in csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"):
        program = row.get("program")
        yield Case(
            name=program or row["name"],
            pattern=row.get("pattern", "solver"),
            topology=row["topology"],
            ranks=int(row["ranks"]),
            steps=int(row.get("steps", 0)),
            options=row.get("options", "--merged") or "",
            program=program,
            argument=row.get("argument", ""),
            result=row.get("result"),
            seconds=float(row["seconds"]) if "seconds" in row else None,
            reference_cpu=float(row["simgrid_cpu"]) if "simgrid_cpu" in row else None,
        )


def named(table: str, name: str) -> Case:
    return next(case for case in read(table) if case.name == name)
