#!/usr/bin/env bats
load helpers

setup_file() {
    build_program guest -fsanitize=address
    mv "$BATS_FILE_TMPDIR"/guest{,_asan}
    build_program guest
}

setup() {
    start_afresh
    guest=$BATS_FILE_TMPDIR/guest
}

# finds_nothing COMMAND...: alone and on three ranks, in the world model and with sessions and all tools on.
finds_nothing() {
    for scenario in world sessions; do
        run -0 "$@" $scenario
        never_says .
        run -0 mpiexec -n 3 "$@" $scenario
        never_says .
    done
    run -0 mpiexec --check --profile --trace trace.json -n 2 "$@" world
}

# sweep LIMIT KIBIBYTES...: under each limit the job works or says why not; the first is too low, the last enough.
sweep() {
    local outcomes=
    for amount in "${@:2}"; do
        # Not with `run`, which takes the status of a program that cannot be loaded for a mistake in the test.
        status=0
        output=$(mpiexec --timeout 20 -n 3 prlimit "--$1=$((amount * 1024))" "$guest" world 2>&1) || status=$?
        echo "--$1 of $amount KiB: status $status"
        never_says 'SIG[A-Z]+|terminate called|deadlock'
        ((status != 124))
        ((status == 0)) || says 'memory|shared librar|failed to map|not so: out != NULL|TLS'
        outcomes+=$((status == 0))
    done
    [[ $outcomes == 0*1 ]]
}

@test "AddressSanitizer finds no error and no leak" {
    finds_nothing "${guest}_asan"
}

@test "valgrind finds no error and no leak" {
    finds_nothing valgrind -q --leak-check=full --error-exitcode=9 "$guest"
}

@test "the library works when it is loaded without RTLD_GLOBAL" {
    run -0 mpiexec --check -n 2 python3 -c '
import ctypes, sys
mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL)
world = ctypes.c_void_p(0x101)
assert not hasattr(ctypes.CDLL(None), "MPI_Init")
sys.exit(mpi.MPI_Init(None, None) or mpi.MPI_Barrier(world) or mpi.MPI_Finalize())' "$PREFIX/lib/libmpi_abi.so.1"
}

@test "the library exports only MPI's names, and so no allocator" {
    run -0 nm -D --defined-only --format=just-symbols "$PREFIX/lib/libmpi_abi.so.1"
    says '^MPI_Init$'
    run -1 grep -Ev '^P?MPIX?_' <<<"$output"
}

@test "a rank may fork" {
    run -0 mpiexec -n 3 "$guest" forks
    never_says .
}

@test "a lack of address space or of heap is explained, and is never a signal or a hang" {
    sweep as $(seq 6000 100 8000) $(seq 8500 500 16000) 1000000
    sweep data $(seq 240 20 500) $(seq 600 200 3000) 1000000
}

@test "a limit on the size of files is never a signal" {
    for blocks in 0 1 64 1024 8192; do
        for launcher in env 'mpiexec -n 3'; do
            run bash -c "ulimit -f $blocks && exec $launcher \"\$0\" world" "$guest"
            ((status < 124))
            ((status == 0)) || says 'ulimit -f|memory'
        done
    done
}

@test "a full heap is MPI_ERR_NO_MEM" {
    run -42 "$guest" fills_memory
}

@test "no deadlock is declared while another thread could end it" {
    "$guest" waits_for_a_thread &
    run -0 mpiexec -n 2 "$guest" waits_for_a_thread
    wait $!
}

@test "a deadlock is declared once the other threads have gone" {
    run -1 mpiexec --timeout 30 -n 2 "$guest" waits_for_a_thread_in_vain
    says '[Dd]eadlock'
}

@test "a singleton that waits for itself says so, unless detection is off" {
    run -1 timeout 30 "$guest" waits_for_itself
    says 'deadlock'
    says 'MPI_Recv from rank 0 with tag 9'
    says 'tag 8 is waiting'
    run -124 env TESSERA_MCA_mpi_deadlock_detection=0 timeout 2 "$guest" waits_for_itself
}

@test "MPI_Abort is reported once, with or without a launcher" {
    run -7 "$guest" aborts
    says_once 'code 7'
    run -7 mpiexec -n 1 "$guest" aborts
    says_once 'code 7 .MPI_Abort'
}
