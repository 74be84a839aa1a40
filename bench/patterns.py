"""Communication patterns. Each yields the actions of one rank, in SimGrid's trace format."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.shapes import factor

# Datatype ids of the trace format.
DOUBLE, BYTE = 0, 6


@dataclass(frozen=True)
class Job:
    """What every pattern needs to know: the size of the run and its noise."""

    ranks: int
    steps: int
    seed: int
    noise: float

    def compute(self, rng: random.Random, flops: float) -> str:
        return f"compute {round(flops * (1 + self.noise * rng.random()))}"


def halo(job: Job, rank: int, rng: random.Random) -> Iterator[str]:
    """A periodic 3-D stencil with a residual check each step."""
    dims = factor(job.ranks, 3)
    strides = [1, dims[0], dims[0] * dims[1]]

    def neighbour(axis: int, way: int) -> int:
        at = rank // strides[axis] % dims[axis]
        return rank + ((at + way) % dims[axis] - at) * strides[axis]

    faces = [(axis, way) for axis in range(3) for way in (-1, 1)]
    peers = [neighbour(*face) for face in faces]
    receives = [f"irecv {peer} {face ^ 1} 16384 {DOUBLE}" for face, peer in enumerate(peers)]
    sends = [f"isend {peer} {face} 16384 {DOUBLE}" for face, peer in enumerate(peers)]
    for _ in range(job.steps):
        yield from receives
        yield from sends
        yield job.compute(rng, 2e5)
        yield "waitall"
        yield job.compute(rng, 2e6)
        yield f"allreduce 1 0 {DOUBLE}"


def wavefront(job: Job, rank: int, rng: random.Random) -> Iterator[str]:
    """A pipelined 2-D sweep of small blocking messages, down and back."""
    cols, rows = factor(job.ranks, 2)
    x, y = rank % cols, rank // cols
    before = [rank - 1] * (x > 0) + [rank - cols] * (y > 0)
    after = [rank + 1] * (x < cols - 1) + [rank + cols] * (y < rows - 1)
    for _ in range(job.steps):
        for sources, targets in ((before, after), (after, before)):
            for _plane in range(16):
                yield from (f"recv {peer} 1 160 {DOUBLE}" for peer in sources)
                yield job.compute(rng, 1e5)
                yield from (f"send {peer} 1 160 {DOUBLE}" for peer in targets)


def transpose(job: Job, _rank: int, rng: random.Random) -> Iterator[str]:
    """A distributed FFT: every rank exchanges a block with every other."""
    for _ in range(job.steps):
        yield job.compute(rng, 5e6)
        yield f"alltoall 1024 1024 {DOUBLE} {DOUBLE}"


def irregular(job: Job, rank: int, rng: random.Random) -> Iterator[str]:
    """An adaptive mesh: far partners and message sizes from 64 B to 1 MB."""
    for step in range(job.steps):
        plan = random.Random(f"{job.seed}/{step}")
        shifts = [plan.randrange(1, job.ranks) for _ in range(4)]
        salt = plan.randrange(1 << 30)

        def size(source: int, tag: int, salt: int = salt) -> int:
            return int(64 * 2 ** ((source * 2654435761 + tag * 40503 + salt) % 1401 / 100))

        for tag, shift in enumerate(shifts):
            source = (rank - shift) % job.ranks
            yield f"irecv {source} {tag} {size(source, tag)} {BYTE}"
        for tag, shift in enumerate(shifts):
            yield f"isend {(rank + shift) % job.ranks} {tag} {size(rank, tag)} {BYTE}"
        yield "waitall"
        yield job.compute(rng, 1e6)


def solver(job: Job, _rank: int, rng: random.Random) -> Iterator[str]:
    """A Krylov solver: short bursts between small collectives."""
    for step in range(job.steps):
        yield job.compute(rng, 3e5)
        yield f"allreduce 2 0 {DOUBLE}"
        yield job.compute(rng, 1e5)
        yield f"bcast 512 {step % job.ranks} {DOUBLE}"


def pipeline(job: Job, rank: int, rng: random.Random) -> Iterator[str]:
    """A chain of stages that pass on 256 kB blocks."""
    for _ in range(job.steps):
        if rank > 0:
            yield f"recv {rank - 1} 0 262144 {BYTE}"
        yield job.compute(rng, 4e5)
        if rank < job.ranks - 1:
            yield f"send {rank + 1} 0 262144 {BYTE}"


def uneven(job: Job, rank: int, rng: random.Random) -> Iterator[str]:
    """A sample sort: an all-to-all whose blocks range from 16 B to 256 kB."""

    def size(source: int, target: int, step: int) -> int:
        return int(16 * 2 ** ((source * 7919 + target * 104729 + step * 613) % 1401 / 100))

    for step in range(job.steps):
        sent = [size(rank, peer, step) for peer in range(job.ranks)]
        received = [size(peer, rank, step) for peer in range(job.ranks)]
        yield job.compute(rng, 2e6)
        yield " ".join(map(str, ("alltoallv", sum(sent), *sent, sum(received), *received)))


def butterfly(job: Job, rank: int, rng: random.Random) -> Iterator[str]:
    """Exchanges of 2 GB with ever farther partners. The ranks are a power of two."""
    for _ in range(job.steps):
        for bit in range(job.ranks.bit_length() - 1):
            peer = rank ^ 1 << bit
            yield job.compute(rng, 1e9)
            yield f"irecv {peer} 0 250000000 {DOUBLE}"
            yield f"send {peer} 0 250000000 {DOUBLE}"
            yield f"wait {peer} {rank} 0"
        yield "barrier"


def pingpong(job: Job, rank: int, _rng: random.Random) -> Iterator[str]:
    """Pairs of ranks that bounce one byte, so that no two messages share a link."""
    actions = (f"send {rank ^ 1} 0 1 {BYTE}", f"recv {rank ^ 1} 0 1 {BYTE}")
    for _ in range(job.steps):
        yield from reversed(actions) if rank % 2 else actions


def farm(job: Job, _rank: int, rng: random.Random) -> Iterator[str]:
    """One rank hands out work to all the others, and collects the results."""
    for _ in range(job.steps):
        yield f"scatter 512 512 0 {DOUBLE} {DOUBLE}"
        yield job.compute(rng, 1e6)
        yield f"gather 2048 2048 0 {DOUBLE} {DOUBLE}"


PATTERNS: dict[str, Callable[[Job, int, random.Random], Iterator[str]]] = {
    pattern.__name__: pattern
    for pattern in (
        *(halo, wavefront, transpose, irregular, solver),
        *(pipeline, uneven, butterfly, pingpong, farm),
    )
}
