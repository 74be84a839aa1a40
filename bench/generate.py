"""Write a replay workload: a platform, a hostfile and a trace.

OUT receives platform.xml, hosts.txt and trace.txt, which lists the action files.
The same arguments always give the same bytes.
"""

import argparse
import math
import random
from collections.abc import Sequence
from pathlib import Path

from bench import shapes
from bench.patterns import PATTERNS, Job


def write_trace(out: Path, job: Job, pattern: str, *, merged: bool) -> None:
    def lines(rank: int) -> str:
        actions = PATTERNS[pattern](job, rank, random.Random(f"{job.seed}:{rank}"))
        return f"\n{rank} ".join((f"{rank} init", *actions, "finalize\n"))

    ranks = range(job.ranks)
    files = {"all": ranks} if merged else {str(rank): range(rank, rank + 1) for rank in ranks}
    (out / "ranks").mkdir(parents=True, exist_ok=True)
    for name, members in files.items():
        with (out / "ranks" / f"{name}.txt").open("w") as file:
            file.writelines(map(lines, members))
    (out / "trace.txt").write_text("".join(f"ranks/{name}.txt\n" for name in files))


def main(arguments: Sequence[str] | None = None) -> None:
    cli = argparse.ArgumentParser(prog="python3 -m bench.generate", description=__doc__)
    cli.add_argument("pattern", choices=PATTERNS)
    cli.add_argument("topology", choices=shapes.TOPOLOGIES)
    cli.add_argument("ranks", type=int)
    cli.add_argument("steps", type=int)
    cli.add_argument("out", type=Path)
    cli.add_argument("--seed", type=int, default=1)
    cli.add_argument("--per-host", type=int, default=1, help="ranks, and cores, on each host")
    cli.add_argument("--lockstep", action="store_true", help="no noise in the compute bursts")
    cli.add_argument("--merged", action="store_true", help="one action file for all ranks")
    args = cli.parse_args(arguments)
    args.out.mkdir(parents=True, exist_ok=True)
    hosts = math.ceil(args.ranks / args.per_host)
    (args.out / "platform.xml").write_text(shapes.platform(args.topology, hosts, args.per_host))
    hostfile = "".join(f"node-{rank // args.per_host}\n" for rank in range(args.ranks))
    (args.out / "hosts.txt").write_text(hostfile)
    job = Job(args.ranks, args.steps, args.seed, noise=0.0 if args.lockstep else 0.2)
    write_trace(args.out, job, args.pattern, merged=args.merged)


if __name__ == "__main__":
    main()
