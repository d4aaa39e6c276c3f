# shellcheck shell=bash
# Starts the case again on two hosts. A second link, data0, carries the ranks' traffic, and ssh keeps eth0.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
command -v nft >/dev/null || fail "this case needs the program nft (Debian: nftables)"
on_cluster 2

# shellcheck disable=SC2029  # This shell's pid names its own network.
ssh node2 "ip link add data0 type veth peer name data0 netns $$ &&
    ip address add 10.78.0.2/24 dev data0 && ip link set data0 up"
ip address add 10.78.0.1/24 dev data0
ip link set data0 up
# The kernel takes up to a second to call a new link running, and until then UCX passes it over.
for host in node1 node2; do
    ssh $host 'until grep -qx up /sys/class/net/data0/operstate; do sleep 0.05; done'
done
export TESSERA_MCA_btl_tcp_if_include=data0 TESSERA_MCA_btl_ofi_domain=data0 UCX_NET_DEVICES=data0

# lose HOST [CONDITION...]: the host drops, without notice, the packets from data0 that meet nft's condition.
lose() {
    ssh "$1" "$(command -v nft)" -f - <<<"table ip loss {
        chain arriving { type filter hook input priority 0; iifname data0 ${*:2} drop; }
    }"
}
stop_losing() { ssh "$1" "$(command -v nft)" delete table ip loss; }

declare -A launchers

# start NAME ARGUMENT...: runs mpiexec in the background, in a new folder of that name.
start() {
    mkdir "$1"
    env --chdir="$1" timeout 60 mpiexec "${@:2}" >"$1/log" 2>&1 &
    launchers[$1]=$!
}

# await NAME FILE: waits until that job has made the file.
await() {
    until [[ -e $1/$2 ]]; do
        kill -0 "${launchers[$1]}" 2>/dev/null || { cp "$1/log" log && fail "$1 ended before it made $2"; }
        sleep 0.05
    done
}

# ends NAME STATUS: waits for that job, whose output is then in ./log.
ends() {
    local status=0
    wait "${launchers[$1]}" || status=$?
    cp "$1/log" log
    ((status == $2)) || fail "$1 ended with status $status"
}
