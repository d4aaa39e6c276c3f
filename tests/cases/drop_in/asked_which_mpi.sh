#!/bin/bash
# Scripts and programs that ask which MPI this is find what they look for, in an answer that names Tessera.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

dotted='[0-9]+\.[0-9]+\.[0-9]+'
open_mpi=$(ompi_info --parsable | sed -n 's/^ompi:version:full://p')
mpich=$(mpichversion --version 2>/dev/null | cut -f 2)
[[ "$open_mpi $mpich" =~ ^$dotted\ $dotted$ ]] || fail "the versions are \"$open_mpi\" and \"$mpich\""

test_ompi_info_gives_its_facts_under_the_keys_and_labels_of_open_mpi() {
    # Debian's is older than the lines on fault tolerance.
    keys() { grep -v '^mca:\|^tessera:\|:ft_mpi_' | grep -oP '^.*?(?=:"|:[^:]*$)' | sort -u; }
    labels() { grep -v '^ *\(MCA \|Tessera:\|Fault Tol\|FT MPI\)' | cut -d: -f1 | sort -u; }
    /usr/bin/ompi_info --parsable >theirs
    ompi_info --parsable | keys >ours
    (($(wc -l <ours) > 20))
    while read -r key; do grep -q "^$key:" theirs || fail "Open MPI has no key $key"; done <ours
    comm -23 <(ompi_info | labels) <(/usr/bin/ompi_info | labels) >log
    never_says .

    works ompi_info
    says '^ +Package: Tessera '
    says "^ +Open MPI: $open_mpi\$"
    says '^ +Thread support: .*MPI_THREAD_MULTIPLE: yes'
    says '^ +MCA btl: sm \(MCA v'
}

test_ompi_info_tells_of_cuda_what_the_header_does() {
    local built=false
    [[ $(printf '#include <mpi.h>\nMPIX_CUDA_AWARE_SUPPORT\n' | mpicc -E -P - | tail -n 1) == 0 ]] || built=true
    for options in '' --all '--param mpi all --level 9'; do
        # shellcheck disable=SC2086  # These are several words.
        works ompi_info --parsable $options
        says_once "^mca:mpi:base:param:mpi_built_with_cuda_support:value:$built\$"
    done
    works ompi_info
    if $built; then says 'MPI extensions:.*cuda'; else never_says cuda; fi
}

test_ompi_info_answers_narrow_questions_narrowly() {
    works ompi_info --version
    [[ $(head -n 1 log) == "Open MPI v$open_mpi" ]]
    says Tessera
    works ompi_info -v ompi full --parsable
    says "^ompi:version:full:$open_mpi\$"
    [[ $(ompi_info --path libdir --parsable) == "path:libdir:$PREFIX/lib" ]]
    ompi_info --path all --parsable | cut -d: -f3- | while read -r folder; do test -d "$folder"; done

    works env OMPI_MCA_btl_sm_eager_limit=8192 ompi_info --param btl vader
    says 'parameter "btl_sm_eager_limit" \(current value: "8[^"]*", data source: environment'
    never_says 'btl_tcp|Package'
    ompi_info --param pml ucx >listing 2>log
    [[ ! -s listing ]]
    says 'no framework "pml"'

    ends_with 1 ompi_info --path nowhere
    says 'Known: prefix'
    ends_with 1 ompi_info --param btl
    ends_with 1 ompi_info --nonsense
    says '^ompi_info: unknown option'
}

test_mpichversion_has_the_lines_of_mpich() {
    mpichversion | cut -d: -f1 >ours
    /usr/bin/mpichversion | cut -d: -f1 >theirs
    all_are_in theirs ours
    works mpichversion
    says '^MPICH Device:\s+Tessera '
    [[ $(mpichversion -v 2>log | awk '{ print $3 }') == "$mpich" ]]
    says Tessera
    ends_with 1 mpichversion --nonsense
}

test_the_launcher_names_the_one_that_it_replaces() {
    works mpirun --version
    [[ $(head -n 1 log) == 'mpiexec (Tessera) '* ]]
    [[ $(grep '(Open MPI)' log | awk '{ print $4 }') == "$open_mpi" ]]
    works mpiexec.hydra --version
    says "^HYDRA .*Version: $mpich\$"
    never_says 'Open MPI'
}

test_a_drop_in_library_begins_its_version_as_its_mpi_does() {
    cat >version.c <<'END'
#include <mpi.h>
#include <stdio.h>
#include <string.h>
int main(void) {
  char text[MPI_MAX_LIBRARY_VERSION_STRING];
  int length;
  MPI_Get_library_version(text, &length);
  puts(text);
  return length != (int)strlen(text);
}
END
    mpicc.openmpi version.c -o version
    works mpiexec -n 1 ./version
    says "^Open MPI v$open_mpi, package: Tessera $dotted"
    mpicc.mpich version.c -o version
    works mpiexec -n 1 ./version
    [[ $(head -n 1 log) == "MPICH Version:"$'\t'"$mpich" ]]
    says "Tessera $dotted"
}
