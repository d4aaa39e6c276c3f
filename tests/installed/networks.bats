#!/usr/bin/env bats
load helpers

setup_file() {
    build_program ring
    build_program untouched
    build_program stuck
    install_project "$BATS_TEST_DIRNAME/transport_plugin"
    install_project "$BATS_TEST_DIRNAME/mute_plugin"
    "$PREFIX/bin/mpicc" "$BATS_TEST_DIRNAME/../cases/faults/_idle.c" -o "$BATS_FILE_TMPDIR/idle"
}

setup() {
    start_afresh
    ring=$BATS_FILE_TMPDIR/ring
    untouched=$BATS_FILE_TMPDIR/untouched
    mute=(--mca mca_base_component_path "$BATS_FILE_TMPDIR/mute_plugin/lib/tessera" --mca btl 'self,mute')
    isolated=$BATS_TEST_DIRNAME/../cluster/isolated
    cluster=$BATS_TEST_DIRNAME/../cluster/cluster
}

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

@test "ucx and ofi leave no signal handler, memory hook or variable behind" {
    for btl in ucx ofi; do
        run -0 "$isolated" mpiexec --explain --mca btl "self,$btl" -n 2 "$untouched"
        says "^btl: $btl\$"
    done
}

@test "without an RDMA card neither library is loaded" {
    for library in libucp.so.0 libfabric.so.1; do
        run -0 "$isolated" mpiexec --explain --mca btl ^sm -n 2 "$untouched" $library
        says '^btl: tcp$'
        never_says 'is loaded'
    done
}

@test "with an RDMA card ucx wins, and libfabric is not loaded" {
    run -0 with_card mlx5_core mpiexec --explain --mca btl ^sm -n 2 "$untouched" libfabric.so.1
    says '^btl: ucx$'
    never_says 'is loaded'
}

@test "a card that is made for libfabric is left to ofi, which takes no software provider unasked" {
    run -0 with_card efa mpiexec --explain --mca btl ^sm -n 2 "$untouched" libucp.so.0
    says '^btl: tcp$'
    says 'libfabric finds no RDMA card'
    never_says 'is loaded'
}

@test "a card whose port is down leaves the job to tcp, and neither library is loaded" {
    for library in libucp.so.0 libfabric.so.1; do
        PORT_STATE='1: DOWN' run -0 with_card mlx5_core mpiexec --explain --mca btl ^sm -n 2 "$untouched" $library
        says '^btl: tcp$'
        says 'no port of an RDMA card here is active'
        never_says 'is loaded'
    done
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

@test "beside a card UCX's own TCP is off unless it is asked for" {
    for setting in '' UCX_TLS=all UCX_TLS=^cma UCX_TLS=^tcp; do
        run -0 listeners_of_ucx $setting
        [[ $output == right ]]
    done
    for setting in UCX_TLS=tcp,self UCX_NET_DEVICES=lo; do
        run -0 listeners_of_ucx $setting
        says LISTEN
    done
    echo UCX_TLS=tcp,self >ucx.conf
    run -0 listeners_of_ucx
    says LISTEN
}

# Debian builds libfabric without these providers, so a stand-in for the library says what it finds.
@test "libfabric gets the settings without which EFA and Omni-Path open no domain" {
    mpicc -shared -fPIC "$BATS_TEST_DIRNAME/programs/fabric_settings.c" -o libfabric.so.1
    local job=(mpiexec --mca btl 'self,ofi,tcp' -n 2 env LD_LIBRARY_PATH="$PWD" "$ring")
    run -0 "$isolated" "${job[@]}"
    says '^monitor disabled, cache of EFA 0$'
    FI_MR_CACHE_MONITOR=memhooks run -0 "$isolated" "${job[@]}"
    says '^monitor memhooks, cache of EFA unset$'
    run -0 with_card hfi1 "${job[@]}"
    says '^monitor userfaultfd,'
}

@test "a rank that lacks a btl is reached by the next" {
    run -0 "$isolated" mpiexec --explain -n 2 env TESSERA_MCA_btl=self,ucx,tcp "$ring" : \
        -n 1 env TESSERA_MCA_btl=self,tcp "$ring"
    says '^right$'
    says '^btl: (ucx tcp|tcp ucx)$'
}

@test "a provider that does not exist is refused with the parameter's name" {
    run ! "$isolated" mpiexec --mca btl self,ofi --mca btl_ofi_provider nosuch -n 2 "$ring"
    says btl_ofi_provider
}

@test "a deadlock is reported on every network" {
    for btl in tcp ucx ofi; do
        run -1 "$isolated" mpiexec --timeout 30 --mca btl "self,$btl" -n 2 "$BATS_FILE_TMPDIR/stuck"
        says deadlock
    done
}

@test "with a provider that has no descriptor a waiting rank is cheap, and a deadlock is reported" {
    local job=(mpiexec --timeout 30 --mca btl 'self,ofi' --mca btl_ofi_provider 'udp;ofi_rxd' -n 2)
    run -0 "$isolated" "${job[@]}" "$BATS_FILE_TMPDIR/idle" recv
    run -1 "$isolated" "${job[@]}" "$BATS_FILE_TMPDIR/stuck"
    says deadlock
}

@test "with a descriptor that is never signalled a waiting rank is cheap and wakes, and a deadlock is reported" {
    run -0 mpiexec --timeout 30 "${mute[@]}" -n 2 "$BATS_FILE_TMPDIR/idle" recv
    says '^woke up$'
    run -1 mpiexec --timeout 30 "${mute[@]}" -n 2 "$BATS_FILE_TMPDIR/stuck"
    says deadlock
}

@test "frames that are slow to arrive through a btl that counts no traffic are no deadlock" {
    MUTE_OUTAGE=1 run -0 mpiexec --timeout 30 "${mute[@]}" -n 2 "$ring"
    says '^right$'
}

@test "ucx and ofi carry a job across hosts, past an interface that leads nowhere" {
    for btl in ucx ofi; do
        run -0 "$cluster" 2 mpiexec --timeout 60 --explain --mca btl "self,sm,$btl" --host node1:2,node2:1 "$ring"
        says '^right$'
        says "^btl:.* $btl"
    done
}

@test "a btl from outside the tree carries a job" {
    mpicc "$BATS_TEST_DIRNAME/../cases/_job.c" -I"$BATS_TEST_DIRNAME/../cases" -o job -lm
    run -0 mpiexec --explain --mca mca_base_component_path "$BATS_FILE_TMPDIR/transport_plugin/lib/tessera" -n 3 ./job
    says '^right on 3$'
    says '^btl:.* pigeon'
    never_says '^btl:.* sm'
}

@test "a btl that breaks its contract is named, with the fault" {
    local sound=$BATS_TEST_DIRNAME/transport_plugin
    for limit in smallest_fragment largest_fragment; do
        mkdir $limit
        cp "$sound/CMakeLists.txt" $limit/
        sed "s/limits.$limit = LARGEST_PAYLOAD/limits.$limit = 0/" "$sound/pigeon.c" >$limit/pigeon.c
        install_project "$PWD/$limit"
        run ! mpiexec --mca mca_base_component_path "$BATS_FILE_TMPDIR/$limit/lib/tessera" -n 2 "$ring"
        says "btl pigeon gives 0 bytes as $limit, .*--mca btl \\^pigeon"
    done
}
