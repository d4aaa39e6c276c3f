#!/bin/bash
# Parallel HDF5 through h5py and mpi4py: MPI-IO with file views, collective and independent.
# Needs: Debian python3-h5py-mpi (Open MPI ABI).
# seconds: 120
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
cat >parallel_io.py <<'END'
import h5py
import numpy as np
from mpi4py import MPI
import sys

world = MPI.COMM_WORLD
me, n = world.rank, world.size
assert n == int(sys.argv[1]) and h5py.get_config().mpi
want = np.arange(256 * 240, dtype="f8").reshape(256, 240)
with h5py.File("t.h5", "w", driver="mpio", comm=world) as f:
    columns = f.create_dataset("columns", want.shape, "f8")
    with columns.collective:
        columns[:, me::n] = want[:, me::n]
    packed = f.create_dataset("packed", want.shape, "f8", chunks=(32, 60), compression="gzip")
    mine = slice(me * 240 // n, (me + 1) * 240 // n)
    with packed.collective:
        packed[:, mine] = want[:, mine]
    rows = f.create_dataset("rows", want.shape, "f8")
    f.atomic = True
    rows[me::n] = want[me::n]
names = "columns", "packed", "rows"
with h5py.File("t.h5", "r", driver="mpio", comm=world) as f:
    other = slice((me + 1) % n, None, n)
    total = 0.0
    for name in names:
        with f[name].collective:
            got = f[name][other]
        assert (got == want[other]).all(), name
        total += got.sum()
total = world.allreduce(total)
if me == 0:
    with h5py.File("t.h5", "r") as f:  # read back without MPI
        assert all((f[name][...] == want).all() for name in names)
    print("h5py: ok sum=%d" % total)
END
mpiexec -n "$n" /usr/bin/python3 -m mpi4py parallel_io.py "$n" >out.txt
grep -x 'h5py: ok sum=5662218240' out.txt
