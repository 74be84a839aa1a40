"""Suites that time one case through each way in and each way out."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from statistics import median

from bench import cases
from bench.cases import Case
from bench.lab import REPEAT_SECONDS, Lab, Run
from bench.tables import Table, duration, megabytes, times

OUTPUTS = {
    "trace": "--trace out.trace",
    "compressed trace": "--trace out.trace.zst",
    "Paje": "--paje out.paje",
    "Perfetto": "--perfetto out.pftrace",
    "report": "--report out.html",
}
SIMGRID_PAJE = "-trace -trace-file simgrid.paje"
SWEEP = "--vary bandwidth=x1,x2,x4,x8 --vary latency=x1,x2"
SWEEP_POINTS = 8
REPLAYS = ("halo-torus", "halo-fattree", "wavefront", "irregular-backbone", "solver")


def sweep(lab: Lab, case: Case) -> Run:
    options = f"sweep --platform platform.xml --hostfile hosts.txt --mpi smpi {SWEEP} trace.txt"
    run = lab.best(options.split(), lab.workload(case))
    return replace(run, cpu=run.cpu / SWEEP_POINTS)


Variant = Callable[[Lab, Case], Run]


def with_options(options: str) -> Variant:
    return partial(Lab.mpirage, options=options)


def merged(lab: Lab, case: Case) -> Run:
    return lab.mpirage(replace(case, options=f"{case.options} --merged"))


class Comparison:
    """The CPU time of plain runs, and that of each variant as a multiple of it."""

    def __init__(self, lab: Lab, chosen: list[Case]) -> None:
        self.lab, self.chosen = lab, chosen
        self.table = Table(["", *(case.name for case in chosen)])
        self.table.add("Plain", *(duration(lab.mpirage(case).cpu) for case in chosen))
        for library in ("mpich", "ompi"):
            self.add(f"`--mpi {library}`", with_options(f"--mpi {library}"))
        for label, option in OUTPUTS.items():
            self.add(f"Writing {label}", with_options(option))
        self.add_speed_up("both writing Paje", SIMGRID_PAJE, OUTPUTS["Paje"], pairs=1)

    def ratio(self, case: Case, variant: Variant) -> float:
        """A shared machine's speed drifts, so each run is held against a plain one just before."""
        once, ratios, spent = copy(self.lab), list[float](), 0.0
        once.repeats = 1
        while len(ratios) < self.lab.repeats and spent < REPEAT_SECONDS:
            plain, run = once.mpirage(case), variant(once, case)
            ratios.append(run.cpu / plain.cpu)
            spent += run.wall
        return median(ratios)

    def add(self, label: str, variant: Variant) -> None:
        self.table.add(label, *(times(self.ratio(case, variant)) for case in self.chosen))

    def add_speed_up(self, label: str, theirs: str, ours: str, *, pairs: int) -> None:
        def ratio(case: Case) -> float:
            return self.lab.simgrid_anew(case, theirs).cpu / self.lab.mpirage(case, ours).cpu

        ratios = (median(ratio(case) for _ in range(pairs)) for case in self.chosen)
        self.table.add(f"Speed-up over SimGrid, {label}", *map(times, ratios))


def replays(lab: Lab) -> Table:
    rows = Comparison(lab, [cases.named("replay", name) for name in REPLAYS])
    rows.add("Reading one merged file", merged)
    for label in ("trace", "compressed trace"):
        trace = OUTPUTS[label].split()[1]
        rows.add(f"Reading mpirage's {label}", partial(Lab.mpirage, trace=trace))
    rows.add("One point of a sweep", sweep)
    return rows.table


def live_runs(lab: Lab) -> Table:
    rows = Comparison(lab, list(cases.read("live")))
    rows.add("Measuring compute", with_options("--compute measured"))
    rows.add("Ranks as processes", with_options("--hosting processes"))
    rows.add_speed_up("with ranks as processes", "", "--hosting processes", pairs=5)
    return rows.table


def single_figures(lab: Lab) -> Table:
    table = Table(["What", "Wall time", "CPU", "Memory", "Note"])

    def add(label: str, run: Run, note: str = "") -> None:
        table.add(label, duration(run.wall), duration(run.cpu), megabytes(run.memory), note)

    add("A replay of 2 ranks", lab.mpirage(Case("start", "pingpong", "crossbar", 2, 1)))
    add("A live run of 2 ranks", lab.mpirage(cases.live("ring", "crossbar", 2, 1)))
    processes = "--hosting processes"
    add("Starting 4,096 processes", lab.mpirage(cases.live("ring", "crossbar", 4096, 0), processes))
    idle, busy = (lab.mpirage(cases.live("ring", "crossbar", 1024, n), processes) for n in (0, 200))
    each = duration((busy.wall - idle.wall) / busy.messages)
    add("`ring` on 1,024 processes", busy, f"{each} a message")
    run = lab.mpirage(Case("uncontended", "pingpong", "crossbar", 1024, 2000))
    rate = run.messages / run.cpu / 1e6
    add("Uncontended replay, 1,024 ranks", run, f"{rate:.1f} million messages a CPU second")
    spread = cases.live("heat", "fattree", 100_000, 10)
    for per_host, case in ((32, replace(spread, options="--per-host 32 --merged")), (1, spread)):
        run = lab.mpirage(case, "--mpi mpich")
        label = f"`heat`, 10 steps, 100,000 live ranks, {per_host} a host"
        add(label, run, f"{run.messages:,} messages")
    case = Case("report", "halo", "fattree", 16_384, 77, "--per-host 32 --merged")
    run = lab.mpirage(case, OUTPUTS["report"])
    size = megabytes((lab.workload(case) / "out.html").stat().st_size)
    add("A report of 16,384 ranks", run, f"{run.messages:,} messages; the file is {size}")
    return table
