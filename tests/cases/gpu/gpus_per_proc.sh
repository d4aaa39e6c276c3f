#!/bin/bash
# --gpus-per-proc gives each rank the nearest of the GPUs that the job may use. The host has five: the job may not open
# the first, and of the others the first two are near the second CPU.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_namespaces
read -ra cpus < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)))')
((${#cpus[@]} > 1)) || skip "this case needs two CPUs"
unset CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER

for folder in /proc/driver /sys/bus; do mount -t tmpfs tmpfs $folder; done
mkdir devices
touch devices/null
mount --bind /dev/null devices/null
mount --rbind devices /dev
for number in 0 1 2 3 4; do
    bus=0000:${number}a:00.0 minor=$((7 - number))
    mkdir -p "/proc/driver/nvidia/gpus/$bus" "/sys/bus/pci/devices/$bus"
    printf 'Model: \t\t Any\nGPU UUID: \t GPU-%s-beef\nDevice Minor: \t %s\n' $number$number $minor \
        >"/proc/driver/nvidia/gpus/$bus/information"
    echo "${cpus[number < 3 ? 1 : 0]}" >"/sys/bus/pci/devices/$bus/local_cpulist"
    ((number == 0)) || touch /dev/nvidia$minor
done

# gives LISTS OPTION...: the ranks' lists, in their order. Ranks take the two CPUs in turn.
gives() {
    # shellcheck disable=SC2016
    works mpiexec -bind-to "user:${cpus[0]},${cpus[1]}" "${@:2}" \
        sh -c 'echo $PMI_RANK $(env | sed -n "s/^CUDA_VISIBLE_DEVICES=//p")'
    [[ $(sort log | cut -d ' ' -f 2- | paste -sd ' ') == "$1" ]] || fail "expected $1 from: ${*:2}"
}

gives '2 0' -n 2 --gpus-per-proc 1
gives '2,3 0,1' -n 2 -gpus-per-proc 2
gives '2 0 3 1 2 0' -n 6 --gpus-per-proc 1
CUDA_VISIBLE_DEVICES=1,3 gives '3 1' -n 2 --gpus-per-proc 1
CUDA_VISIBLE_DEVICES=GPU-11,GPU-44-beef,-1,2 gives 'GPU-44-beef GPU-11' -n 2 --gpus-per-proc 1
CUDA_VISIBLE_DEVICES=0,1 gives '1 0' -n 2 --gpus-per-proc 1 # Both are near rank 1, which chooses first.
CUDA_VISIBLE_DEVICES=0,1 gives '0,1 0,1' -n 2

works mpiexec -n 1 --gpus-per-proc 1 --report-bindings printenv CUDA_DEVICE_ORDER
says 'rank 0 .*, and has GPU 0$'
says '^PCI_BUS_ID$'
refused mpiexec -n 2 --gpus-per-proc 5 true
says 'asks for 5, but this job may use 4 of'
CUDA_VISIBLE_DEVICES='' refused mpiexec -n 2 --gpus-per-proc 1 true
says 'may use 0 of .*CUDA_VISIBLE_DEVICES is ""'
refused mpiexec --gpus-per-proc two true
says 'gpus-per-proc'
