#!/bin/bash
# Jobs run in Apptainer's containers as docs/containers.md says, with the conda package bound in. The image has no
# MPI, and its C library is glibc 2.28, so this also shows that Tessera runs on that.
# seconds: 240
# shellcheck source=../cases/_helpers.sh
. "$CASES/_helpers.sh"
on_cluster --slurm 2

# As for a user who is not root. The installation lies in /tmp, which Apptainer would otherwise bind by itself.
export MPI_HOME=$PREFIX APPTAINER_USERNS=1 APPTAINER_NO_MOUNT=tmp,home,cwd APPTAINER_QUIET=1
contained=(apptainer exec --bind "$MPI_HOME" app.sif)

mkdir -p image/{bin,etc,opt}
touch image/etc/{group,passwd}
cp -a "$PREFIX"/*-conda-linux-gnu/sysroot/lib64 image/
cp /bin/busybox image/bin/
for name in $(busybox --list | grep -vx busybox); do ln -s busybox "image/bin/$name"; done
cp job image/opt/app
mpifort "$CASES/installation/_app.f90" -o image/opt/fortran_app
# These two have no run path: one as if the installation had been elsewhere, and one with MPICH's header.
cc "$CASES/_job.c" -o image/opt/moved_app -I"$PREFIX/include" -L"$PREFIX/lib" -lmpi_abi -lm
cc "$CASES/_job.c" -o image/opt/mpich_app -I /usr/include/*-linux-gnu/mpich \
    "$PREFIX/lib/tessera/compat/mpich/libmpi.so.12" -lm
works apptainer build app.sif image

works python3 -B "$CASES/installation/_run_page.py" "$SOURCE/docs/containers.md"
says_times 4 '^right on 4$'

works "${contained[@]}" /lib64/libc.so.6
says 'release version 2\.28'
refused mpiexec -n 2 apptainer exec app.sif /opt/app
says 'libmpi_abi.so.1: cannot open'

right_on 4 mpiexec --explain -H node1:2,node2:2 "${contained[@]}" /opt/app
says '^btl:.* sm tcp'
right_on 2 mpiexec --explain -n 2 apptainer exec --sharens --bind "$MPI_HOME" app.sif /opt/app
says '^smsc: cma'

works mpiexec -n 2 "${contained[@]}" /opt/fortran_app
says '^2 ranks of Tessera'
right_on 2 mpiexec -n 2 "${contained[@]}" /opt/moved_app
right_on 2 mpiexec -n 2 "${contained[@]}" /opt/mpich_app
right_on 2 srun -N 2 --mpi=pmi2 --export=ALL,LD_AUDIT="$MPI_HOME/lib/tessera/compat/redirect.so" \
    "${contained[@]}" /opt/mpich_app

refused mpiexec -n 2 apptainer exec --cleanenv --bind "$MPI_HOME" app.sif /opt/app
says 'a wrapper removed TESSERA_LAUNCH'
