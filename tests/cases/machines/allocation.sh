#!/bin/bash
# In a Slurm allocation mpiexec finds its hosts and counts by itself, and needs no ssh. Its ranks are not
# Slurm's tasks, and any bytes pass to and from them.
# seconds: 120
# shellcheck source=../_helpers.sh disable=SC2016
. "$CASES/_helpers.sh"
on_cluster --slurm 3
mkdir bin
ln -s /bin/false bin/ssh
PATH=$PWD/bin:$PATH
right_on 4 salloc -N2 --ntasks-per-node=2 mpiexec ./job

cat >script <<'END'
set -e
mpiexec --mca plm_fan_out 1 sh -c 'echo "$PMI_RANK@$(hostname)${SLURM_STEP_ID-}${PMI_FD-}"' >places
mpiexec -H node3 cat <bytes >copy
! mpiexec -H node9 true
END
head -c 1000000 /dev/urandom >bytes
SLURM_LABELIO=1 works salloc -w 'node[2-3]' --ntasks-per-node=2 --cpus-per-task=2 bash script
[[ $(sort places | xargs) == '0@node2 1@node2 2@node3 3@node3' ]] || fail "wrong placement: $(<places)"
cmp bytes copy || fail "the bytes changed"
says '"node9" is not in a Slurm allocation'

# Whichever of mpiexec's two processes is killed, its steps end without waiting for the allocation to.
cat >script <<'END'
for victim in mpiexec tessera-job; do
    rm -f rank
    mpiexec sh -c 'echo $$ >new && mv new rank && exec sleep 300' &
    until [[ -e rank ]]; do sleep 0.05; done
    if [[ $victim == mpiexec ]]; then kill -KILL $!; else kill -KILL "$(pgrep -P $!)"; fi
    timeout 15 tail -s 0.05 --pid "$(<rank)" -f /dev/null || { echo "a rank outlived $victim"; exit 1; }
done
END
works salloc -w node2 bash script
