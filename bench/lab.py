"""Prepares cases, and runs and measures both simulators on them."""

import hashlib
import json
import math
import os
import re
import resource
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from bench import generate
from bench.cases import HERE, Case

# A short run is repeated, within this much time, and the fastest one counts.
REPEAT_SECONDS = 1.5
# The usual default, which mpirage must live with at any size.
OPEN_FILES = 1024


class RunError(Exception):
    """A command failed, or gave a wrong answer."""


@dataclass(frozen=True)
class Run:
    cpu: float
    wall: float
    # Bytes, in the largest process.
    memory: int
    output: str
    simulated: float = 0.0
    messages: int = 0

    @property
    def result(self) -> str | None:
        """What a live program computed."""
        found = re.search(r"result (\S+)", self.output)
        return found[1] if found else None


def limit_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(soft, OPEN_FILES), hard))


def limit_cpu(seconds: float) -> None:
    """Leaves a margin, as the kernel enforces the limit by a coarser count than it reports."""
    if math.isfinite(seconds):
        resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(1.3 * seconds) + 1,) * 2)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def with_printed_time(run: Run) -> Run:
    """Live programs print their time, and SimGrid's log gives that of a replay."""
    found = re.search(r"result \S+ time (\S+)|(\S+) Simulation time", run.output)
    return replace(run, simulated=float(found[1] or found[2])) if found else run


class Lab:
    """Keeps workloads and SimGrid's results in `folder`, as both are slow to make."""

    def __init__(self, mpirage: Path, folder: Path, repeats: int = 1) -> None:
        self.binary, self.folder, self.repeats = mpirage.resolve(), folder.resolve(), repeats
        self.folder.mkdir(parents=True, exist_ok=True)
        self.meter = self.folder / "meter"
        if not self.meter.exists():
            subprocess.run(["cc", "-O1", "-Wall", "-o", self.meter, HERE / "meter.c"], check=True)
        self.built: set[Path] = set()

    @cached_property
    def simgrid_version(self) -> str:
        return subprocess.check_output(["smpirun", "-version"], text=True).split()[-1]

    def workload(self, case: Case) -> Path:
        arguments = [case.pattern, case.topology, str(case.ranks), str(case.steps)]
        options = case.options.split()
        out = self.folder / "-".join(word.strip("-") for word in arguments + options)
        # The list of action files is written last.
        if not (out / "trace.txt").exists():
            generate.main([*arguments, str(out), *options])
        return out

    def program(self, name: str, *compiler: str) -> str:
        path = self.folder / f"{name}.{Path(compiler[0]).name}"
        if path not in self.built:
            source = HERE / "programs" / f"{name}.c"
            subprocess.run([*compiler, "-O2", "-o", path, source], check=True)
            self.built.add(path)
        return str(path)

    def measure(
        self,
        command: Sequence[str],
        folder: Path,
        prepare: Callable[[], None],
        patience: float = math.inf,
    ) -> Run:
        report = self.folder / f"usage-{os.getpid()}.txt"
        done = subprocess.run(
            [self.meter, report, *command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            preexec_fn=prepare,
            check=False,
        )
        cpu, wall, memory = report.read_text().split()
        report.unlink()
        if float(cpu) > patience:
            return Run(math.inf, math.inf, 0, "")
        if done.returncode != 0:
            raise RunError(f"`{' '.join(command)}` failed in {folder}:\n{done.stderr[-2000:]}")
        return Run(float(cpu), float(wall), int(memory), done.stdout + done.stderr[-2000:])

    def best(self, arguments: Sequence[str], folder: Path) -> Run:
        """The fastest of a few runs of mpirage."""
        runs: list[Run] = []
        while len(runs) < self.repeats and sum(run.wall for run in runs) < REPEAT_SECONDS:
            runs.append(self.measure([str(self.binary), *arguments], folder, limit_open_files))
        return replace(min(runs, key=lambda run: run.cpu), wall=min(run.wall for run in runs))

    def mpirage(self, case: Case, options: str = "", trace: str = "trace.txt") -> Run:
        """Runs with SimGrid's model and no measured compute, unless the options say otherwise."""
        folder = self.workload(case)
        chosen = options.split()
        defaults = {"--platform": "platform.xml", "--hostfile": "hosts.txt", "--mpi": "smpi"}
        defaults["--summary"] = "summary.json"
        if case.program:
            defaults |= {"-n": str(case.ranks), "--compute": "off"}
        chosen += [word for pair in defaults.items() if pair[0] not in chosen for word in pair]
        if case.program:
            program = self.program(case.program, str(self.binary), "cc")
            run = self.best(["run", *chosen, program, case.argument], folder)
        else:
            run = self.best(["replay", *chosen, trace], folder)
        summary = json.loads((folder / "summary.json").read_text())
        run = replace(run, simulated=summary["simulated_time"], messages=summary["messages"])
        return with_printed_time(run)

    def simgrid_with(
        self, case: Case, solver: str, options: str, patience: float, *, anew: bool = False
    ) -> Run:
        """A run that takes more than `patience` CPU seconds is cut short, and costs infinity."""
        folder = self.workload(case)
        command = f"smpirun -np {case.ranks} -platform platform.xml -hostfile hosts.txt {options}"
        words = [*command.split(), f"--cfg=network/optim:{solver}", "--log=root.fmt:%.15r%e%m%n"]
        key = digest(self.simgrid_version, case.program or "", case.argument, *words)
        saved = folder / f"simgrid-{key}.json"
        if anew or not saved.exists():
            if case.program:
                words += ["--cfg=smpi/simulate-computation:no"]
                words += [self.program(case.program, "smpicc"), case.argument]
            else:
                words += ["-replay", "trace.txt"]
            run = self.measure(words, folder, partial(limit_cpu, patience), patience)
            saved.write_text(json.dumps(asdict(with_printed_time(run))))
        return Run(**json.loads(saved.read_text()))

    def faster_solver(self, case: Case) -> str:
        is_full = self.simgrid(case) == self.simgrid_with(case, "Full", "", math.inf)
        return "Full" if is_full else "Lazy"

    def simgrid_anew(self, case: Case, options: str = "") -> Run:
        """Replaces the kept result. It tries only the solver that is faster with no output."""
        return self.simgrid_with(case, self.faster_solver(case), options, math.inf, anew=True)

    def simgrid(self, case: Case, options: str = "") -> Run:
        """The cost of the faster solver, with the time of Full, which misses no link."""
        full = self.simgrid_with(case, "Full", options, math.inf)
        lazy = self.simgrid_with(case, "Lazy", options, full.cpu)
        return replace(min(lazy, full, key=lambda run: run.cpu), simulated=full.simulated)
