#!/bin/bash
# --profile, --report and --trace tell who was waited for, and where.
# seconds: 200
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
# shellcheck source=_lines.sh
. "$HERE/_lines.sh"
source=$HERE/_places.c
mpicc -g "$source" -o places
places=$PWD/places

test_the_profile_names_each_cause_with_its_rank_and_lines() {
    works mpiexec --profile -n 3 "$places" is_late
    says 'late sender: MPI_Recv in is_late .* for rank 2, which comes late to its send in is_late'
    says 'late receiver: MPI_Send in is_late .* for rank 2'
    says 'imbalance before a collective: MPI_Allreduce in is_late .*; rank 1 comes last'
    says '1 MiB in 1 messages from rank 1 to rank 2'
    names_lines "$source" is_late
}

test_lines_that_make_the_same_call_through_another_library_are_told_apart() {
    printf '%s\n' 'program loops' 'use mpi_f08' 'call MPI_Init()' 'do i = 1, 3000' 'call MPI_Barrier(MPI_COMM_WORLD)' \
        'if (mod(i, 3) == 0) call MPI_Barrier(MPI_COMM_WORLD)' 'end do' 'call MPI_Finalize()' 'end program' >loops.f90
    mpifort -g loops.f90 -o loops
    works mpiexec --trace trace.json -n 1 ./loops
    [[ $(grep -c 'loops.f90:5)' trace.json) == 3000 && $(grep -c 'loops.f90:6)' trace.json) == 1000 ]]
}

test_a_job_that_is_cut_short_has_a_profile_of_all_its_ranks() {
    ends_with 124 mpiexec --profile --timeout 2 -n 3 "$places" sleeps
    says_once 'profile of 3 ranks'
    says '^  MPI_Barrier +2 '
    ends_with 1 mpiexec --report job.html -n 4 "$places" deadlocks
    says_once 'profile of 4 ranks'
    grep -q MPI_Waitall job.html
}

test_a_nested_job_that_ends_early_reports_beside_the_outer_jobs_page() {
    ends_with 1 mpiexec --report job.html -n 1 mpiexec -n 4 "$places" deadlocks
    grep -q MPI_Waitall job.pid-*.html
    [[ ! -e job.html ]] || fail "the outer job's page was written"
}

test_mpi_pcontrol_pauses_both_tools() {
    works mpiexec --profile --trace trace.json -n 1 "$places" pauses
    says '^  MPI_Barrier +3 '
    [[ $(grep -c MPI_Barrier trace.json) == 3 ]]
}

test_the_trace_has_peers_sites_and_arrows_and_folds_polling() {
    works mpiexec --trace trace.json -n 3 "$places" is_late
    python3 - <<'END'
import json
events = json.load(open("trace.json"))["traceEvents"]
receive, = (event for event in events if event["name"] == "MPI_Recv" and event["pid"] == 0)
assert (receive["args"]["peer"], receive["args"]["tag"]) == (2, 77), receive
assert receive["args"]["communicator"] == "</code><img src=x>" and "_places.c:" in receive["args"]["site"]
starts, ends = ({event["id"]: event["pid"] for event in events if event["ph"] == phase} for phase in "sf")
assert sorted((starts[arrow], ends[arrow]) for arrow in starts) == [(1, 2), (2, 0)], (starts, ends)
END
    works mpiexec --profile --trace trace.json -n 1 "$places" polls_a_while
    says '^  MPI_Iprobe +(4999..|500000) '
    (($(grep -c MPI_Iprobe trace.json) < 500))
}

test_a_browser_shows_the_page_and_sorts_its_table_and_names_stay_text() {
    needs_namespaces
    refused mpiexec --report missing/job.html -n 2 "$places" is_late
    says_once 'cannot write the report'
    works mpiexec --report job.html -n 3 "$places" is_late
    cat job.html - >probed.html <<'END'
<script>
const calls = () => [...document.querySelectorAll("tbody tr")].map(row => row.cells[0].textContent);
const before = calls()[0];
document.querySelector("th").click();
const isSorted = calls().join() === calls().sort().join();
const isDrawn = [...document.querySelectorAll("svg")].filter(chart => chart.querySelector("path").getBBox().width > 0);
document.title = [before, isSorted, isDrawn.length, document.querySelectorAll(".loss").length, document.images.length,
                  document.body.innerText.includes("</code><img src=x>")].join();
</script>
END
    as_root=()
    ((EUID != 0)) || as_root=(--no-sandbox)
    works chromium --headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
        --user-data-dir="$PWD/browser" "${as_root[@]}" --dump-dom "file://$PWD/probed.html"
    says '<title>MPI_Allreduce,true,4,3,0,true</title>'
}
