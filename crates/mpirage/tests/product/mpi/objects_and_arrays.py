"""Uses mpi4py as its users do: with pickled objects, NumPy arrays, a window and exceptions."""

import time

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
me, ranks = world.rank, world.size
after, before = (me + 1) % ranks, (me - 1) % ranks

assert world.bcast({"from": me}, root=1) == {"from": 1}
assert world.allgather("x" * me) == ["x" * rank for rank in range(ranks)]
assert world.sendrecv([me] * 50_000, dest=after, source=before) == [before] * 50_000
assert world.allreduce([me]) == list(range(ranks))

total = np.empty(1000)
world.Allreduce(np.arange(1000.0) * me, total)
assert np.array_equal(total, np.arange(1000.0) * sum(range(ranks)))

half = world.Split(me % 2, -me)
assert half.allgather(me) == list(range(me % 2, ranks, 2))[::-1]
half.Free()

exposed = np.zeros(1, dtype=np.int64)
window = MPI.Win.Create(exposed.data, comm=world)
window.Fence()
window.Put(np.full(1, me, dtype=np.int64), after)
window.Fence()
assert exposed[0] == before
window.Free()

try:
    world.send(None, dest=ranks)
    raise AssertionError("a send to no rank succeeded")
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RANK

start = MPI.Wtime()
time.sleep(1000)
assert 1000 <= MPI.Wtime() - start < 1001

if me == 0:
    print("ok")
