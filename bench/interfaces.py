"""Suites that time one case through each way in and each way out."""

from dataclasses import replace

from bench import cases
from bench.cases import Case
from bench.lab import Lab, Run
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


def add_relative(table: Table, label: str, runs: list[Run], plain: list[Run]) -> None:
    table.add(label, *(times(run.cpu / base.cpu) for run, base in zip(runs, plain, strict=True)))


def common_rows(lab: Lab, chosen: list[Case]) -> tuple[Table, list[Run]]:
    """The CPU time of plain runs, and that of each model and output as a multiple of it."""
    table = Table(["", *(case.name for case in chosen)])
    plain = [lab.mpirage(case) for case in chosen]
    table.add("Plain", *(duration(run.cpu) for run in plain))
    for library in ("mpich", "ompi"):
        runs = [lab.mpirage(case, f"--mpi {library}") for case in chosen]
        add_relative(table, f"`--mpi {library}`", runs, plain)
    for label, option in OUTPUTS.items():
        runs = [lab.mpirage(case, option) for case in chosen]
        add_relative(table, f"Writing {label}", runs, plain)
        if label == "Paje":
            theirs = [lab.simgrid_writing(case, SIMGRID_PAJE) for case in chosen]
            add_relative(table, "Speed-up over SimGrid, both writing Paje", theirs, runs)
    return table, plain


def replays(lab: Lab) -> Table:
    chosen = [cases.named("replay", name) for name in REPLAYS]
    table, plain = common_rows(lab, chosen)
    merged = [replace(case, options=f"{case.options} --merged") for case in chosen]
    add_relative(table, "Reading one merged file", [lab.mpirage(case) for case in merged], plain)
    for label in ("trace", "compressed trace"):
        runs = [lab.mpirage(case, trace=OUTPUTS[label].split()[1]) for case in chosen]
        add_relative(table, f"Reading mpirage's {label}", runs, plain)
    add_relative(table, "One point of a sweep", [sweep(lab, case) for case in chosen], plain)
    return table


def live_runs(lab: Lab) -> Table:
    chosen = list(cases.read("live"))
    table, plain = common_rows(lab, chosen)
    measured = [lab.mpirage(case, "--compute measured") for case in chosen]
    add_relative(table, "Measuring compute", measured, plain)
    processes = [lab.mpirage(case, "--hosting processes") for case in chosen]
    add_relative(table, "Ranks as processes", processes, plain)
    theirs = [lab.simgrid(case) for case in chosen]
    add_relative(table, "Speed-up over SimGrid, with ranks as processes", theirs, processes)
    return table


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
    run = lab.mpirage(cases.live("heat", "fattree", 100_000, 10), "--mpi mpich")
    add("`heat`, 10 steps, 100,000 live ranks", run, f"{run.messages:,} messages")
    case = Case("report", "halo", "fattree", 16_384, 77, "--per-host 32 --merged")
    run = lab.mpirage(case, OUTPUTS["report"])
    size = megabytes((lab.workload(case) / "out.html").stat().st_size)
    add("A report of 16,384 ranks", run, f"{run.messages:,} messages; the file is {size}")
    return table
