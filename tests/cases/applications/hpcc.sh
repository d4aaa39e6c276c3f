#!/bin/bash
# HPC Challenge: HPL, PTRANS, RandomAccess (wildcard receives, cancel), FFT (all-to-all).
# Needs: Debian hpcc (Open MPI ABI).
# seconds: 120
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
# hpcc reads its input by line position: two title lines, then one setting a line.
printf '%s\n' title title HPL.out 8 1 400 1 40 0 1 2 $((n / 2)) 16.0 1 2 1 4 1 2 1 1 1 1 1 1 \
    2 64 0 0 1 8 separator 0 0 0 0 >hpccinf.txt
mpiexec -n "$n" hpcc
awk -F= -v n="$n" '
    { v[$1] = $2 }
    /FAILED/ { bad = 1 }
    /^\|\|Ax-b\|\|.*PASSED/ { hpl = 1 }
    END {
        ok = hpl && !bad && v["Success"] == 1 && v["CommWorldProcs"] == n &&
            v["PTRANS_residual"] == "0" && v["MPIRandomAccess_Errors"] == "0" &&
            v["MPIRandomAccess_LCG_Errors"] == "0" &&
            v["MPIFFT_maxErr"] > 0 && v["MPIFFT_maxErr"] < 1e-12
        print "hpcc:", ok ? "ok" : "WRONG", "Success=" v["Success"], "MPIFFT_maxErr=" v["MPIFFT_maxErr"]
        exit !ok
    }' hpccoutf.txt
