#!/bin/bash
# A program built for another MPI runs on Tessera however it finds its library.
# shellcheck source=_helpers.sh disable=SC2016
. "$HERE/_helpers.sh"

for family in "${families[@]}"; do
    library=$(library_of "$family")
    on_tessera 3 mpiexec -n 3 "./$family"
    on_tessera 2 mpiexec -n 2 -genvnone "./$family"
    on_tessera 2 mpiexec -n 2 sh -c 'LD_LIBRARY_PATH=$1 exec "$0"' "./$family" "$(dirname "$library")"

    mkdir "own-$family"
    cp "$library" "own-$family"
    "mpicc.$family" "$HERE/_which.c" -o rpath -Wl,--disable-new-dtags,-z,now,-rpath,"$PWD/own-$family"
    on_tessera 2 mpiexec -n 2 ./rpath

    "mpicc.$family" "$HERE/_which.c" -shared -fPIC -o module.so
    on_tessera 2 mpiexec -n 2 python3 -c 'import ctypes; ctypes.CDLL("./module.so").main()'

    # By its full path, and by a name without a version. It claims neither the standard ABI nor MPICH's insides.
    ln -s "$library" "own-$family/libmpi.so"
    for path in "$library" "$(realpath "$library")" "$PWD/own-$family/libmpi.so"; do
        works mpiexec -n 1 python3 -c '
import ctypes, sys
mpi = ctypes.CDLL(sys.argv[1])
major, minor = ctypes.c_int(), ctypes.c_int()
mpi.MPI_Abi_get_version(ctypes.byref(major), ctypes.byref(minor))
print(major.value, hasattr(mpi, "MPID_Abort"))' "$path"
        says '^-1 False$'
    done

    on_tessera 1 env LD_LIBRARY_PATH="$PREFIX/lib/tessera/compat/$family" "./$family"
    works mpiexec --no-drop-in -n 1 ldd "./$family"
    says "$library"
    never_says tessera/compat
done

build "$HERE/_which.c" native
on_tessera 4 mpiexec -n 1 ./openmpi : -n 2 ./mpich : -n 1 ./native

printf '#include "%s"\n' "$HERE/_which.c" >which.cpp
for family in "${families[@]}"; do
    "mpicxx.$family" which.cpp -o with_cxx -Wl,--no-as-needed,-z,now
    on_tessera 2 mpiexec -n 2 ./with_cxx
done
