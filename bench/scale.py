"""Suites that show how cost grows with the ranks and with the length of a trace."""

from pathlib import Path

from bench.cases import Case
from bench.lab import Lab, Run
from bench.tables import Table, duration, megabytes

RANKS = [4**power for power in range(4, 11)]
SIMGRID_RANKS = 4096
# SimGrid 3.32 crashes in this replay with its `mpich` selector.
SIMGRID_ALLREDUCE = "--cfg=smpi/allreduce:rdb"
STEPS = (10, 100, 1000)

Curve = dict[int, Run]


def halo(ranks: int, steps: int) -> Case:
    return Case("halo", "halo", "fattree", ranks, steps, "--per-host 32 --merged")


def cells(run: Run) -> tuple[str, ...]:
    each = duration(run.cpu / run.messages)
    return f"{run.messages:,}", duration(run.cpu), each, megabytes(run.memory)


def by_ranks(lab: Lab, picture: Path | None) -> Table:
    table = Table(["Ranks", "Messages", "CPU", "a message", "Memory", "SimGrid CPU", "Memory"])
    ours: Curve = {}
    theirs: Curve = {}
    for ranks in RANKS:
        ours[ranks] = lab.mpirage(halo(ranks, 1), "--mpi mpich")
        beside: tuple[str, ...] = ()
        if ranks <= SIMGRID_RANKS:
            run = theirs[ranks] = lab.simgrid(halo(ranks, 1), SIMGRID_ALLREDUCE)
            beside = duration(run.cpu), megabytes(run.memory)
        table.add(f"{ranks:,}", *cells(ours[ranks]), *beside)
    if picture:
        plot({"mpirage": ours, f"SimGrid {lab.simgrid_version}": theirs}, picture)
    return table


def by_steps(lab: Lab) -> Table:
    table = Table(["Steps", "Messages", "CPU", "a message", "Memory"])
    for steps in STEPS:
        table.add(f"{steps:,}", *cells(lab.mpirage(halo(256, steps), "--mpi mpich")))
    return table


def plot(curves: dict[str, Curve], picture: Path) -> None:
    # Only those who rewrite the docs need matplotlib.
    import matplotlib as mpl
    from matplotlib.figure import Figure

    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mpirage"})
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    time, memory = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    for label, curve in curves.items():
        time.loglog(list(curve), [run.cpu for run in curve.values()], "o-", label=label)
        memory.loglog(list(curve), [run.memory / 1e6 for run in curve.values()], "o-")
    for axes, quantity in ((time, "CPU time, s"), (memory, "Peak memory, MB")):
        axes.set(xlabel="Ranks", ylabel=quantity)
        axes.set_xticks(RANKS[::2], [f"{ranks:,}" for ranks in RANKS[::2]])
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    time.legend()
    figure.savefig(picture, metadata={"Date": None, "Creator": None})
