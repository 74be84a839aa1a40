"""Suites that run each case of a table under both simulators."""

import math
from statistics import geometric_mean

from bench import cases
from bench.cases import Case
from bench.lab import Lab, Run, RunError
from bench.tables import Table, duration, megabytes, times

REPLAY_TOLERANCE, WIDER_TOLERANCE, LIVE_TOLERANCE = 2e-5, 1e-4, 1e-2


def check(case: Case, ours: Run, theirs: Run) -> None:
    """A fast wrong answer is no result."""
    if ours.result != (case.result or theirs.result):
        raise RunError(f"{case.name} computes {ours.result}, not {case.result or theirs.result}")
    tolerance = LIVE_TOLERANCE if case.program else REPLAY_TOLERANCE
    expected = case.seconds
    if not expected and not case.program:
        expected, tolerance = theirs.simulated, WIDER_TOLERANCE
    if expected and not math.isclose(ours.simulated, expected, rel_tol=tolerance):
        raise RunError(f"{case.name} takes {ours.simulated} simulated seconds, not {expected}")


def machine_factor(lab: Lab) -> float:
    """Scales the `simgrid_cpu` column to this machine, by the case halo-torus."""
    case = cases.named("replay", "halo-torus")
    return lab.simgrid(case).cpu / (case.reference_cpu or math.nan)


def compare(lab: Lab, name: str) -> Table:
    chosen = list(cases.read(name))
    has_reference = all(case.reference_cpu for case in chosen)
    header = ["Case", "Ranks", "Simulated, s", "by SimGrid", "CPU", "SimGrid", "Memory", "SimGrid"]
    table = Table([*header, "Speed-up", *["over `simgrid_cpu`"] * has_reference])
    all_ratios = []
    for case in chosen:
        ours, theirs = lab.mpirage(case), lab.simgrid(case)
        check(case, ours, theirs)
        ratios = [theirs.cpu / ours.cpu]
        if case.reference_cpu:
            ratios.append(case.reference_cpu * machine_factor(lab) / ours.cpu)
        all_ratios.append(ratios)
        table.add(
            case.name,
            f"{case.ranks:,}",
            *(f"{run.simulated:.7g}" for run in (ours, theirs)),
            *(duration(run.cpu) for run in (ours, theirs)),
            *(megabytes(run.memory) for run in (ours, theirs)),
            *map(times, ratios),
        )
    means = (f"**{times(geometric_mean(column))}**" for column in zip(*all_ratios, strict=True))
    table.add("**Geometric mean**", *[""] * (len(header) - 1), *means)
    return table
