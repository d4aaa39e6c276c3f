#!/bin/bash
# Which network btl a job takes, what each leaves alone, and btls from outside the tree.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
for name in ring untouched stuck; do build "$HERE/_$name.c" $name; done
build "$CASES/faults/_idle.c" idle
install_project "$HERE/_transport_plugin" pigeon
install_project "$HERE/_mute_plugin" mute
ring=$PWD/ring
untouched=$PWD/untouched
mute=(--mca mca_base_component_path "$PWD/mute/lib/tessera" --mca btl 'self,mute')
isolated=$SOURCE/tests/cluster/isolated

# with_card DRIVER COMMAND...: as on a host that has an RDMA card, as far as Tessera looks. Its port is
# in the state $PORT_STATE.
with_card() {
    # shellcheck disable=SC2016  # The inner shell expands these.
    "$isolated" bash -ec '
        cp -a /sys/class/net net
        mkdir -p dev && mount --rbind /dev dev
        mount -t tmpfs tmpfs /sys/class && mount -t tmpfs tmpfs /dev
        ln -s "$PWD"/dev/* /dev && cp -a net /sys/class
        mkdir -p /dev/infiniband /sys/class/infiniband/card0/{device,ports/1}
        echo "${PORT_STATE:-4: ACTIVE}" >/sys/class/infiniband/card0/ports/1/state
        ln -s "$0" /sys/class/infiniband/card0/device/driver
        exec "$@"' "$@"
}

test_ucx_and_ofi_leave_no_signal_handler_memory_hook_or_variable_behind() {
    for btl in ucx ofi; do
        works "$isolated" mpiexec --explain --mca btl "self,$btl" -n 2 "$untouched"
        says "^btl: $btl\$"
    done
}

test_without_an_rdma_card_neither_library_is_loaded() {
    for library in libucp.so.0 libfabric.so.1; do
        works "$isolated" mpiexec --explain --mca btl ^sm -n 2 "$untouched" $library
        says '^btl: tcp$'
        never_says 'is loaded'
    done
}

test_with_an_rdma_card_ucx_wins_and_libfabric_is_not_loaded() {
    works with_card mlx5_core mpiexec --explain --mca btl ^sm -n 2 "$untouched" libfabric.so.1
    says '^btl: ucx$'
    never_says 'is loaded'
}

test_with_fault_tolerance_ucx_starts_only_if_it_is_named() {
    works with_card mlx5_core mpiexec --explain --with-ft ulfm --mca btl ^sm -n 2 "$untouched" libucp.so.0
    says 'UCX may abort when a peer dies'
    never_says 'is loaded'
}

test_a_card_that_is_made_for_libfabric_is_left_to_ofi_which_takes_no_software_provider_unasked() {
    works with_card efa mpiexec --explain --mca btl ^sm -n 2 "$untouched" libucp.so.0
    says '^btl: tcp$'
    says 'libfabric finds no RDMA card'
    never_says 'is loaded'
}

test_a_card_whose_port_is_down_leaves_the_job_to_tcp_and_neither_library_is_loaded() {
    for library in libucp.so.0 libfabric.so.1; do
        PORT_STATE='1: DOWN' works with_card mlx5_core mpiexec --explain --mca btl ^sm -n 2 "$untouched" $library
        says '^btl: tcp$'
        says 'no port of an RDMA card here is active'
        never_says 'is loaded'
    done
}

test_a_job_that_falls_back_from_a_card_says_so_once_unless_the_user_chose_that() {
    export PORT_STATE='1: DOWN'
    works with_card mlx5_core mpiexec --mca btl ^sm -n 3 "$ring"
    says_once 'btl tcp carries messages .* RDMA card .*no port of an RDMA card here is active'
    works with_card mlx5_core mpiexec --mca btl ^sm,ucx,ofi -n 3 "$ring"
    never_says RDMA
    works with_card mlx5_core mpiexec -n 3 "$ring"
    never_says RDMA
}

# listeners_of_ucx [VARIABLE=VALUE]: lists the TCP ports of a job that runs on ucx beside a card.
listeners_of_ucx() {
    rm -rf running stop net
    # shellcheck disable=SC2016  # The inner shell expands these.
    with_card mlx5_core env "$@" bash -ec '
        mpiexec --mca btl self,ucx -n 2 "$0" on &
        until [[ -e running ]]; do kill -0 $! && sleep 0.05 || exit; done
        PATH=$PATH:/usr/sbin ss -Hltn
        touch stop
        wait $!' "$ring"
}

test_beside_a_card_ucxs_own_tcp_is_off_unless_it_is_asked_for() {
    for setting in '' UCX_TLS=all UCX_TLS=^cma UCX_TLS=^tcp; do
        works listeners_of_ucx $setting
        [[ $(<log) == right ]]
    done
    for setting in UCX_TLS=tcp,self UCX_NET_DEVICES=lo; do
        works listeners_of_ucx $setting
        says LISTEN
    done
    echo UCX_TLS=tcp,self >ucx.conf
    works listeners_of_ucx
    says LISTEN
}

# Debian builds libfabric without these providers, so a stand-in for the library says what it finds.
test_libfabric_gets_the_settings_without_which_efa_and_omni_path_open_no_domain() {
    mpicc -shared -fPIC "$HERE/_fabric_settings.c" -o libfabric.so.1
    local job=(mpiexec --mca btl 'self,ofi,tcp' -n 2 env LD_LIBRARY_PATH="$PWD" "$ring")
    works "$isolated" "${job[@]}"
    says '^monitor disabled, cache of EFA 0$'
    FI_MR_CACHE_MONITOR=memhooks works "$isolated" "${job[@]}"
    says '^monitor memhooks, cache of EFA unset$'
    works with_card hfi1 "${job[@]}"
    says '^monitor userfaultfd,'
}

test_a_rank_that_lacks_a_btl_is_reached_by_the_next() {
    works "$isolated" mpiexec --explain -n 2 env TESSERA_MCA_btl=self,ucx,tcp "$ring" : \
        -n 1 env TESSERA_MCA_btl=self,tcp "$ring"
    says '^right$'
    says '^btl: (ucx tcp|tcp ucx)$'
}

test_a_provider_that_does_not_exist_is_refused_with_the_parameters_name() {
    refused "$isolated" mpiexec --mca btl self,ofi --mca btl_ofi_provider nosuch -n 2 "$ring"
    says btl_ofi_provider
}

test_a_deadlock_is_reported_on_every_network() {
    for btl in tcp ucx ofi; do
        ends_with 1 "$isolated" mpiexec --timeout 30 --mca btl "self,$btl" -n 2 "$COMMON/stuck"
        says deadlock
    done
}

test_with_a_provider_that_has_no_descriptor_a_waiting_rank_is_cheap_and_a_deadlock_is_reported() {
    local job=(mpiexec --timeout 30 --mca btl 'self,ofi' --mca btl_ofi_provider 'udp;ofi_rxd' -n 2)
    works "$isolated" "${job[@]}" "$COMMON/idle" recv
    ends_with 1 "$isolated" "${job[@]}" "$COMMON/stuck"
    says deadlock
}

test_with_a_descriptor_that_is_never_signalled_a_waiting_rank_is_cheap_and_wakes_and_a_deadlock_is_reported() {
    works mpiexec --timeout 30 "${mute[@]}" -n 2 "$COMMON/idle" recv
    says '^woke up$'
    ends_with 1 mpiexec --timeout 30 "${mute[@]}" -n 2 "$COMMON/stuck"
    says deadlock
}

test_frames_that_are_slow_to_arrive_through_a_btl_that_counts_no_traffic_are_no_deadlock() {
    MUTE_OUTAGE=1 works mpiexec --timeout 30 "${mute[@]}" -n 2 "$ring"
    says '^right$'
}

test_a_btl_from_outside_the_tree_carries_a_job() {
    works mpiexec --explain --mca mca_base_component_path "$COMMON/pigeon/lib/tessera" -n 3 "$COMMON/job"
    says '^right on 3$'
    says '^btl:.* pigeon'
    never_says '^btl:.* sm'
}

test_a_btl_that_breaks_its_contract_is_named_with_the_fault() {
    local sound=$HERE/_transport_plugin
    for limit in smallest_fragment largest_fragment; do
        mkdir $limit
        cp "$sound/CMakeLists.txt" $limit/
        sed "s/limits.$limit = LARGEST_PAYLOAD/limits.$limit = 0/" "$sound/pigeon.c" >$limit/pigeon.c
        install_project $limit $limit.site
        refused mpiexec --mca mca_base_component_path "$PWD/$limit.site/lib/tessera" -n 2 "$ring"
        says "btl pigeon gives 0 bytes as $limit, .*--mca btl \\^pigeon"
    done
}
