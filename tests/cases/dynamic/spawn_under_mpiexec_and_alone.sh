#!/bin/bash
# Children get their arguments, folder, variables and names, and their output arrives whole. A spawn that fails
# returns MPI_ERR_SPAWN with the cause, and the parent goes on. A child's later failure ends everything.
# seconds: 120
# shellcheck source=_family.sh
. "$HERE/_family.sh"

printf '#!/nonexistent\n' >script
chmod +x script
for launch in 'mpiexec -n 2' env; do
    read -ra launcher <<<"$launch"
    finishes "${launcher[@]}" ./family commands
    finishes "${launcher[@]}" ./family names
    finishes "${launcher[@]}" ./family generations <<<"for the parent"
    says_times 2 '^last words$'
    MPIEXEC_UNIVERSE_SIZE=7 finishes "${launcher[@]}" ./family place 1
    says 'universe of 7$'
    MPIEXEC_UNIVERSE_SIZE=2 finishes "${launcher[@]}" ./family place 3
    says 'universe of [45]$'

    fails_with() { finishes "${launcher[@]}" ./family fail "${@:2}"; says "$1"; }
    fails_with '"./missing": not found' ./missing part
    fails_with 'interpreter' ./script part
    fails_with 'folder "/nowhere"' ./family part wdir /nowhere
    fails_with 'NAME=VALUE' ./family part env nonsense
    fails_with 'exited with status 1' false part
    fails_with 'without calling MPI_Init' true part
    fails_with 'rank 1 .*without calling MPI_Init' ./family half
    TESSERA_MCA_plm_ssh_agent=false fails_with 'cannot reach host nowhere' ./family part host nowhere

    for ending in abort:42 crash:137; do
        ends_with "${ending#*:}" timeout 20 "${launcher[@]}" ./family outlive "${ending%:*}"
        says 'rank 0 of spawned job 2'
    done
done

# Children that have not reached MPI_Init end with the rank that is spawning them.
ends_with 137 timeout 20 mpiexec --with-ft ulfm -n 1 ./family succumb

# The pipe ends only when the killed singleton's mpiexec and children are gone.
{ ./family perish || true; } 2>&1 | timeout 20 cat >log || fail "something outlived the singleton"
