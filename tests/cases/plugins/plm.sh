#!/bin/bash
# mpiexec loads plm components, its own and other projects', to read allocations and to start daemons.
# seconds: 200
# shellcheck source=../_helpers.sh disable=SC2016
. "$CASES/_helpers.sh"
install_project "$SOURCE/examples/plm" site
install_project "$HERE/_broken_plm" site2
export TESSERA_MCA_mca_base_component_path=$PWD/site/lib/tessera:$PWD/site2/lib/tessera

# Stand-ins that run the daemon on this host, and tell its ranks how it was started.
mkdir bin
for starter in ssh rsh; do
    printf '#!/bin/bash\nwhile [[ $1 == -* ]]; do shift; done\nVIA=%s:$1 exec sh -c "${*:2}"\n' $starter >bin/$starter
done
printf '#!/bin/bash\nVIA=example:$1 exec "${@:2}"\n' >bin/example_run
cat >bin/srun <<'END'
#!/bin/bash
for host in $(tr -d '[]' <<<"${1#*=}" | sed 's/1-2/1 n2/'); do
    VIA=srun:$host SLURMD_NODENAME=$host "${@: -5}" <&0 &
done
wait
END
chmod +x bin/*
PATH=$PWD/bin:$PATH
printf '%s\n' a b a >nodes

# starts_by EXPECTED OPTION...: how each rank's daemon was started, in the order of the ranks.
starts_by() {
    works mpiexec "${@:2}" sh -c 'echo "$PMI_RANK $VIA"'
    [[ $(sort log | cut -d ' ' -f 2- | xargs) == "$1" ]] || fail "expected: $1"
}

test_the_example_gives_the_hosts_and_starts_the_daemons() {
    export EXAMPLE_NODEFILE=$COMMON/nodes
    starts_by 'example:a example:a example:b'
    printf '%s\n' b b b >nodes
    EXAMPLE_NODEFILE=nodes right_on 3 mpiexec "$COMMON/job"
    EXAMPLE_NODEFILE=absent ends_with 2 mpiexec true
    says 'cannot read the file that EXAMPLE_NODEFILE names'
    works tessera_info --param plm all
    says 'plm_example_agent = example_run'
    says '^plm slurm: '
    says '^plm ssh: '
}

test_the_start_goes_to_the_next_component_if_one_declines_or_is_outranked() {
    export EXAMPLE_NODEFILE=$COMMON/nodes
    starts_by 'ssh:a ssh:a ssh:b' --mca plm_example_agent ''
    starts_by 'ssh:a ssh:a ssh:b' --mca plm_ssh_priority 51
    ends_with 2 mpiexec --mca plm example --mca plm_example_agent '' true
    says 'plm_example_agent is empty'
    ends_with 2 mpiexec --mca plm ^example,ssh true
    says 'no plm component can start a daemon on a'
}

test_the_list_chooses_what_starts_the_daemons_and_leaves_the_allocation_alone() {
    export SLURM_JOB_NODELIST='n[1-2]' SLURM_TASKS_PER_NODE=1,2
    starts_by 'srun:n1 srun:n2 srun:n2'
    starts_by 'srun:n1 srun:n2 srun:n2' --mca plm isolated
    for list in ssh rsh ^slurm; do starts_by 'ssh:n1 ssh:n2 ssh:n2' --mca plm $list; done
    starts_by 'ssh:n1 ssh:n2 ssh:n2' --mca plm slurm -launcher ssh
    starts_by 'rsh:n1 rsh:n2 rsh:n2' -launcher rsh
    SLURM_JOB_NODELIST='n[' starts_by 'ssh:a' -launcher ssh -H a
    SLURM_JOB_NODELIST='n[' ends_with 2 mpiexec true
    says 'cannot understand .* in SLURM_JOB_NODELIST'
}

test_mistaken_settings_are_refused() {
    refused mpiexec --mca plm slurn -H a true
    says 'did you mean "slurm"'
    refused mpiexec --mca plm_fan_out 0 -H a true
    says 'plm_fan_out'
    ends_with 2 mpiexec --mca plm slurm -H a true
    says '"a" is not in a Slurm allocation'
}

test_a_job_on_one_host_outside_an_allocation_loads_no_plm() {
    local supervisor='cat /proc/$PPID/maps'
    works mpiexec -n 1 sh -c "$supervisor"
    never_says mca_plm
    SLURM_JOB_NODELIST=localhost works mpiexec -n 1 sh -c "$supervisor"
    says mca_plm_slurm
    never_says mca_plm_ssh
}

test_a_table_that_ends_before_make_group_command_starts_daemons_one_by_one() {
    MISTAKE=none starts_by 'example:single'
}

test_a_component_that_breaks_a_rule_is_named() {
    local rule
    for rule in 'name:no host name' 'slots:0 slots' 'result:unknown result 42' 'silence:without an explanation' \
        'size:too small' 'command:empty command' 'member:unknown or repeated host' 'label:invalid or repeated label' \
        'first:without the first host' 'variable:valid variable'; do
        MISTAKE=${rule%:*} ends_with 1 mpiexec true
        says "^mpiexec: plm component broken .*${rule#*:}"
    done
}
