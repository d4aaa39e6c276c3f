#!/usr/bin/env bats
load helpers

setup_file() { build_program observed; }

setup() {
    start_afresh
    observed=$BATS_FILE_TMPDIR/observed
}

# trace_shows PYTHON_CONDITION: it sees `events`, and `calls(NAME)`.
trace_shows() {
    python3 -c '
import json, sys
events = json.load(open("trace.json", encoding="utf-8"))["traceEvents"]
def calls(name): return [event for event in events if event["name"] == name and event["ph"] == "X"]
assert eval(sys.argv[1]), events[:40]' "$1"
}

@test "--explain calls no component outranked that was never asked, or that ranks highest" {
    echo 'int MPI_Init(int*, char***), MPI_Finalize(void);
          int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }' >idle.c
    mpicc idle.c -o idle
    run -0 mpiexec --explain -n 1 ./idle
    says '^  singleton: not asked, since native joined the job$'
    says '^  self: had nothing to do'
}

@test "the profile sums calls and bytes over the ranks, and names the rank that the others waited for" {
    run -0 mpiexec --profile --explain -n 3 "$observed" late_rank
    says_once 'profile of 3 ranks'
    says '^  MPI_Allreduce +15 +600 '
    says '^  MPI_Init_thread +3 '
    says 'and rank 1 least'
    says '^btl:'
}

@test "a profile that only some ranks have is printed, and says so" {
    run -0 mpiexec -n 1 "$observed" forks : -n 2 env TESSERA_MCA_mpi_profile=1 "$observed" forks
    says_once 'profile of 2 of 3 ranks'
    says '^  MPI_Allreduce +10 '
}

@test "the trace has a process per rank and an event per call, and replaces an older file" {
    yes old | head -n 100000 >trace.json
    run -0 mpiexec --trace trace.json -n 3 "$observed" late_rank
    never_says .
    trace_shows 'sorted(call["pid"] for call in calls("MPI_Allreduce")) == [0] * 5 + [1] * 5 + [2] * 5'
    trace_shows 'len(calls("MPI_Init_thread")) == len(calls("MPI_Finalize")) == 3'
}

@test "a call from a callback lies within its caller, and keeps its own bytes" {
    run -0 mpiexec --profile --trace trace.json -n 1 "$observed" nested
    says '^  MPI_Bcast +1 +4 '
    says '^  MPI_Comm_delete_attr +1 +0 '
    trace_shows '0 < calls("MPI_Bcast")[0]["ts"] - calls("MPI_Comm_delete_attr")[0]["ts"] < calls("MPI_Comm_delete_attr")[0]["dur"]'
}

@test "threads are kept apart, and their names are escaped" {
    run -0 mpiexec --profile --trace trace.json -n 1 "$observed" threads
    says '^  MPI_Initialized +10000 '
    trace_shows 'len({call["tid"] for call in calls("MPI_Initialized") + calls("MPI_Comm_test_inter")}) == 3'
    trace_shows 'any(event.get("args") == {"name": "a\"b\\c\n\u00e9\ufffd"} for event in events)'
}

@test "a long trace takes little memory" {
    run -0 mpiexec --trace trace.json -n 1 "$observed" many_calls
    [[ $(grep -c MPI_Comm_test_inter trace.json) == 300000 ]]
}

@test "a trace that cannot be written is refused at the start, and one that fills up ends early but whole" {
    run ! mpiexec --trace missing/trace.json -n 3 "$observed" late_rank
    says_once 'MPI_Init_thread.*cannot write the trace to ".*missing/trace.json": No such file'
    mkfifo pipe
    run ! mpiexec --trace pipe -n 1 "$observed" late_rank
    says 'cannot write the trace'
    run -0 mpiexec --trace trace.json -n 2 prlimit --fsize=1000000 "$observed" many_calls
    says_once 'ends early: File too large'
    trace_shows 'calls("MPI_Comm_test_inter")'
}

@test "with only sessions the trace is whole, and the profile is rank 0's" {
    run -0 mpiexec --profile --trace trace.json -n 3 "$observed" sessions
    says_once 'profile of rank 0 alone'
    says '^  MPI_Allreduce +10 '
    trace_shows 'len(calls("MPI_Allreduce")) == 30 and len(calls("MPI_Session_finalize")) == 6'
}

@test "an abort or a deadlock leaves a trace of what came before" {
    run -7 mpiexec --profile --trace trace.json -n 3 "$observed" aborts
    says 'profile of rank 1 alone'
    trace_shows 'sum(call["pid"] == 1 for call in calls("MPI_Allreduce")) == 5'
    run -1 mpiexec --trace trace.json -n 2 "$observed" deadlocks
    trace_shows 'len(calls("MPI_Allreduce")) == 10'
}

@test "neither a forked child nor MPI_Finalize in an exit handler reports anything twice" {
    for scenario in forks finalizes_at_exit; do
        run -0 mpiexec --profile --trace trace.json -n 2 "$observed" $scenario
        says_once 'profile of'
        says '^  MPI_Allreduce +10 '
        trace_shows 'len(calls("MPI_Allreduce")) == 10'
    done
}
