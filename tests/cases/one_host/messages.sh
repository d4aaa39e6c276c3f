#!/bin/bash
# Long messages within a host: one copy, its fall-backs, and rings that go to whoever is busy.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

build "$HERE/_messages.c" messages

test_a_message_arrives_while_its_sender_computes() {
    works mpiexec --explain -n 2 "$COMMON/messages" computing_sender
    says '^smsc: cma'
}

test_memory_from_mpi_alloc_mem_needs_no_system_call() {
    works mpiexec -n 2 "$COMMON/messages" no_system_call
}

test_mpi_free_mem_returns_memory_that_a_peer_has_mapped() {
    works mpiexec -n 2 "$COMMON/messages" allocate_and_free
}

test_a_sender_may_come_back_while_its_receiver_reads() {
    works mpiexec -n 2 "$COMMON/messages" race
    works mpiexec --mca mpi_single_copy always -n 2 "$COMMON/messages" race
}

test_a_later_denial_or_no_component_means_two_copies_in_silence() {
    works mpiexec --mca mpi_single_copy always -n 2 "$COMMON/messages" denied_later
    never_says .
    works mpiexec --mca smsc ^cma -n 2 "$COMMON/messages" race
    never_says .
}

test_an_idle_ring_goes_to_a_busy_sender() {
    works mpiexec --explain --mca btl_sm_ring_limit 1 -n 4 "$COMMON/messages" take_turns
    says 'idle rings were taken back'
    works mpiexec --explain -n 4 "$COMMON/messages" take_turns
    never_says 'idle rings'
}
