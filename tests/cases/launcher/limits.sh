#!/bin/bash
# Going past a limit of mpiexec is refused at once, with the limit in the message, and starts no rank.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"

# The program does not exist, so that not even a failure of this case starts a crowd.
refused mpiexec -n 100000000 ./absent
says 'from 1 to 1048576'
refused mpiexec -n 1048576 ./absent : -n 1 ./absent
says 'at most 1048576 ranks'
refused mpiexec -n 1048576 ./absent
says '(memory for at most [0-9]+ ranks|allows [0-9]+ processes).*would get 1048576'

refused env SLURM_JOB_ID=1 SLURM_JOB_NODELIST='n[1-100000000]' SLURM_TASKS_PER_NODE=1 mpiexec ./absent
says 'SLURM_JOB_NODELIST names more than 65536 hosts'

# Should the limit on files be missing, that on memory ends the reading.
ulimit -v 2000000
refused mpiexec --hostfile /dev/zero -n 1 ./job
says 'hostfile "/dev/zero" is longer than 64 MiB'
refused mpiexec --app /dev/zero
says '"/dev/zero" is longer than 64 MiB'
refused mpiexec --tune /dev/zero -n 1 ./job
says '/dev/zero.*too large'
