#!/bin/bash
# The library behaves well inside a program: under checkers and limits, with threads and with fork.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
mpicc -g -pthread "$CASES/_guest.c" -o guest
mpicc -g -pthread -fsanitize=address "$CASES/_guest.c" -o guest_asan
guest=$PWD/guest

# finds_nothing COMMAND...: alone and on three ranks, in the world model and with sessions and all tools on.
finds_nothing() {
    for scenario in world sessions; do
        works "$@" $scenario
        never_says .
        works mpiexec -n 3 "$@" $scenario
        never_says .
    done
    works mpiexec --check --profile --trace trace.json -n 2 "$@" world
}

# sweep LIMIT KIBIBYTES...: under each limit the job works or says why not; the first is too low, the last enough.
sweep() {
    local outcomes=
    for amount in "${@:2}"; do
        attempt mpiexec --timeout 20 -n 3 prlimit "--$1=$((amount * 1024))" "$guest" world
        echo "--$1 of $amount KiB: status $status"
        never_says 'SIG[A-Z]+|terminate called|deadlock'
        ((status != 124))
        ((status == 0)) || says 'memory|shared librar|failed to map|not so: out != NULL|TLS'
        outcomes+=$((status == 0))
    done
    [[ $outcomes == 0*1 ]]
}

test_addresssanitizer_finds_no_error_and_no_leak() {
    finds_nothing "${guest}_asan"
}

test_valgrind_finds_no_error_and_no_leak() {
    finds_nothing valgrind -q --leak-check=full --error-exitcode=9 "$guest"
}

test_the_library_works_when_it_is_loaded_without_rtld_global() {
    works mpiexec --check -n 2 python3 -c '
import ctypes, sys
mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL)
world = ctypes.c_void_p(0x101)
assert not hasattr(ctypes.CDLL(None), "MPI_Init")
sys.exit(mpi.MPI_Init(None, None) or mpi.MPI_Barrier(world) or mpi.MPI_Finalize())' "$PREFIX/lib/libmpi_abi.so.1"
}

test_the_library_exports_only_mpis_names_and_so_no_allocator() {
    works nm -D --defined-only --format=just-symbols "$PREFIX/lib/libmpi_abi.so.1"
    says '^MPI_Init$'
    every_line_matches '^P?MPIX?_'
}

test_a_rank_may_fork() {
    works mpiexec -n 3 "$guest" forks
    never_says .
}

test_a_lack_of_address_space_or_of_heap_is_explained_and_is_never_a_signal_or_a_hang() {
    sweep as $(seq 6000 100 8000) $(seq 8500 500 16000) 1000000
    sweep data $(seq 240 20 500) $(seq 600 200 3000) 1000000
}

test_a_limit_on_the_size_of_files_is_never_a_signal() {
    for blocks in 0 1 64 1024 8192; do
        for launcher in env 'mpiexec -n 3'; do
            # The pipe keeps the log out of the limit's reach.
            attempt bash -o pipefail -c "(ulimit -f $blocks && exec $launcher \"\$0\" world) 2>&1 | cat" "$guest"
            ((status < 124))
            ((status == 0)) || says 'ulimit -f|memory'
        done
    done
}

test_a_full_heap_is_mpi_err_no_mem() {
    ends_with 42 "$guest" fills_memory
}

test_no_deadlock_is_declared_while_another_thread_could_end_it() {
    "$guest" waits_for_a_thread &
    works mpiexec -n 2 "$guest" waits_for_a_thread
    wait $!
}

test_a_deadlock_is_declared_once_the_other_threads_have_gone() {
    ends_with 1 mpiexec --timeout 30 -n 2 "$guest" waits_for_a_thread_in_vain
    says '[Dd]eadlock'
}

test_a_singleton_that_waits_for_itself_says_so_unless_detection_is_off() {
    ends_with 1 timeout 30 "$guest" waits_for_itself
    says 'deadlock'
    says 'MPI_Recv from rank 0 with tag 9'
    says 'tag 8 is waiting'
    ends_with 124 env TESSERA_MCA_mpi_deadlock_detection=0 timeout 2 "$guest" waits_for_itself
}

test_mpi_abort_is_reported_once_with_or_without_a_launcher() {
    ends_with 7 "$guest" aborts
    says_once 'code 7'
    ends_with 7 mpiexec -n 1 "$guest" aborts
    says_once 'code 7 .MPI_Abort'
}
