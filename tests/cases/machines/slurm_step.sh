#!/bin/bash
# Under Slurm all daemons are one job step, so that all ranks have that step's Slingshot network: those on
# mpiexec's own host and spawned ones too. A task prolog imitates the variables of Slurm's Slingshot plugin.
# seconds: 180
# shellcheck source=../_helpers.sh disable=SC2016
. "$CASES/_helpers.sh"
on_cluster --slurm 4
build "$HERE/_spawn_on.c" spawn_on

cat >prolog <<END
#!/bin/sh
echo "\$SLURM_STEP_ID@\$SLURMD_NODENAME" >>$PWD/tasks
echo "export SLINGSHOT_VNIS=vni\$SLURM_STEP_ID"
for name in DEVICES SVC_IDS TCS; do echo "export SLINGSHOT_\$name=\$SLURMD_NODENAME"; done
END
chmod +x prolog
export SLINGSHOT_{VNIS,DEVICES,SVC_IDS,TCS}=outer
network='echo $PMI_RANK $SLINGSHOT_VNIS $SLINGSHOT_DEVICES $SLINGSHOT_SVC_IDS $SLINGSHOT_TCS'

# in_job TASKS COMMAND...: Slurm must have started just these tasks, each as STEP@HOST.
in_job() {
    : >tasks
    SLURM_TASK_PROLOG=$PWD/prolog works salloc -Q -N4 --ntasks-per-node=1 --cpus-per-task=2 "${@:2}"
    [[ $(sort tasks | xargs) == "$1" ]] || fail "expected the tasks $1, but there were: $(sort tasks | xargs)"
}
prints() { [[ $(sort log | xargs) == "$*" ]] || fail "expected in the output: $*"; }
one_step='0@node1 0@node2 0@node3 0@node4'

for fan_out in 32 2 1; do
    in_job "$one_step" mpiexec --mca plm_fan_out $fan_out sh -c "$network"
    prints "$(for host in 1 2 3 4; do echo $((host - 1)) vni0 node$host{,,}; done | xargs)"
done
in_job "$one_step" mpiexec --mca plm_fan_out 2 -n 8 ./job
says '^right on 8$'

# Only the named hosts take part, and a job that stays on mpiexec's host needs no step.
in_job '0@node1 0@node3' mpiexec -H node3,NODE1.example sh -c "$network"
prints 0 vni0 node3{,,} 1 vni0 node1{,,}
in_job '' mpiexec -n 1 true

# Daemons wait on the hosts that the first job leaves free. Those that are never needed end in an orderly way.
in_job "$one_step" mpiexec -n 2 ./spawn_on node4 node9 node1 node4
[[ $(grep '^child' log | xargs) == 'child on node4 child on node1 child on node4' ]] || fail "wrong hosts"
says '^no child: .*"node9" is not in a Slurm allocation'
stand_in srun "$(command -v srun) \"\$@\"; echo \$? >$PWD/srun_status"
PATH=$PWD/bin:$PATH in_job "$one_step" mpiexec -n 2 true
[[ $(<srun_status) == 0 ]] || fail "the step was cancelled"
in_job '0@node2 0@node3 0@node4' ./spawn_on node2 node3
prints child on node2 child on node3
in_job '0@node1 0@node2 1@node4' mpiexec -H node1,node2 ./spawn_on node4
prints child on node4

# The network of an outer step does not pass for that of a step which has none.
works salloc -Q -N2 mpiexec sh -c "$network"
prints 0 1

head -c 1000000 /dev/urandom >bytes
salloc -Q -N2 bash -c 'mpiexec cat <bytes' >copy
cmp bytes copy || fail "the input of rank 0 changed"
