#!/bin/bash
# Standard input, output and error.
# seconds: 280
# shellcheck source=_scripted.sh disable=SC2016
. "$HERE/_scripted.sh"

test_lines_stay_whole_when_both_streams_share_a_pipe() {
    local writer='for i in $(seq 300); do printf "<%s" $PMI_RANK; printf "%s>\n" $PMI_RANK; echo "<ee>" >&2; done'
    mpiexec -n 4 sh -c "$writer" 2>&1 | sort | uniq -c | tr -d ' ' >out
    printed '300<00>' '300<11>' '300<22>' '300<33>' '1200<ee>'
}

test_binary_data_passes_through_unchanged() {
    head -c 3000000 /dev/urandom >input
    ends 0 mpiexec -n 2 cat <input
    cmp input out || fail "the data changed"
}

test_stdin_goes_to_the_chosen_ranks() {
    seq 200000 >input
    ends 0 mpiexec -l --stdin 1 -n 2 wc -l <input
    printed '[0] 0' '[1] 200000'
    ends 0 mpiexec --stdin all -n 2 wc -l : -n 1 true <input
    printed 200000 200000
    ends 0 mpiexec --stdin none -n 1 wc -l <input
    printed 0
}

test_labels_and_files_name_the_rank_and_stream() {
    ends 0 mpiexec --tag-output --output-filename logs -n 2 sh -c 'printf out; echo error >&2'
    printed '[1,0]<stdout>:out' '[1,1]<stdout>:out'
    [[ $(<logs/1/rank.1/stderr) == '[1,1]<stderr>:error' ]] || fail "wrong file"
    ends 0 mpiexec --timestamp-output -n 1 sh -c 'echo error >&2'
    complains '^\[[-0-9]{10} [0-9:.]{12}\] error$'
}

test_a_closed_pipe_ends_the_job_even_if_it_prints_no_more() {
    local writer
    for writer in yes 'echo once; sleep 300'; do
        mpiexec -n 2 sh -c "$writer" 2>err | head -1 >out
        [[ ${PIPESTATUS[0]} == 141 ]] || fail "wrong status for $writer"
        no_process_left "after the job"
    done
}

test_output_that_cannot_be_written_fails_the_job() {
    ends 1 sh -c 'mpiexec -n 1 echo lost >/dev/full'
    complains 'No space left'
}

test_a_stalled_reader_does_not_keep_the_job_from_ending() {
    mkfifo stalled
    exec 5<>stalled
    ends 124 sh -c 'mpiexec --timeout 1 -n 2 yes >stalled'
}

test_a_prompt_shows_on_a_terminal_and_the_answer_arrives() {
    echo '[ $PMI_RANK = 1 ] || { test -t 1 && printf "name? " && read -r name && echo "hello $name"; }' >ask
    # shellcheck disable=SC2094
    { eventually 30 grep -q 'name? ' out; echo you; eventually 30 grep -q hello out; } |
        script -qec 'mpiexec -n 2 sh ask' /dev/null >out
    grep -q 'hello you' out || fail "no answer"
}
