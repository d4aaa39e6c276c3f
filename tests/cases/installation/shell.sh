#!/bin/bash
# Man pages, completion and the module.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

# complete_line LINE: prints what bash would offer at the end of the line.
complete_line() {
    set +eu  # As in an interactive shell. Callers run this in a subshell.
    # shellcheck source=/dev/null
    source "$PREFIX/share/bash-completion/completions/${1%% *}"
    COMP_LINE=$1 COMP_POINT=${#1}
    read -ra COMP_WORDS <<<"${1//:/ : }"
    [[ $1 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    local function
    function=$(complete -p "${COMP_WORDS[0]}" | grep -o '_tessera[a-z_]*')
    "$function" "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

test_man_finds_a_page_for_each_program_by_path_alone_and_formats_it_without_a_warning() {
    for program in mpiexec mpirun mpicc mpicxx mpic++ mpiCC mpifort mpif90 mpif77 tessera_info; do
        env -u MANPATH man --warnings "$program" >log 2>warnings
        says "^Tessera [0-9]"
        never_says '\]\(|```|\|---'
        [[ ! -s warnings ]] || fail "$(<warnings)"
    done
}

test_the_man_page_of_tessera_info_has_every_parameter() {
    MANWIDTH=200 man tessera_info | tr -s ' ' '\n' >words
    tessera_info --all --parsable | grep :param: | cut -d: -f5 >parameters
    all_are_in parameters words
}

test_mpiexec_knows_each_flag_that_is_completed_and_its_man_page_has_them_all() {
    MANWIDTH=200 man mpiexec | tr -s ' ,' '\n' >words
    flags=$(complete_line 'mpiexec -')
    for flag in $flags; do
        grep -qxF -- "$flag" words
        attempt mpiexec "$flag"
        never_says 'unknown option'
    done
    mpiexec --help | grep -oP '(?<![\w-])--?[a-zA-Z][a-z-]*' >described
    ends_with 1 grep -vxF -e "${flags// /$'\n'}" described
}

test_flags_parameters_and_their_values_are_completed() {
    [[ $(complete_line 'mpirun -n 2 --report-b') == --report-bindings ]]
    [[ $(complete_line 'mpiexec --mca btl_sm_eag') == btl_sm_eager_limit ]]
    [[ $(complete_line 'mpiexec --mca mpi_explain ') == 'false true' ]]
    [[ $(complete_line 'mpiexec --mca btl s') == 'self sm' ]]
    [[ $(complete_line 'mpifort -compile-') == -compile-info ]]
    [[ $(complete_line 'mpicc -showme:lib') == 'libdirs libs' ]]
    [[ $(complete_line 'tessera_info --par') == '--param --parsable' ]]
    [[ $(complete_line 'tessera_info --param b') == 'bcol btl' ]]
    [[ $(complete_line 'tessera_info --param bcol ') == 'all base p2p sm' ]]
}

test_the_module_follows_its_installation_also_through_a_link_and_unloads() {
    mkdir site
    ln -s "$PREFIX/share/modulefiles/tessera" site/
    for folder in "$PREFIX/share/modulefiles" "$PWD/site"; do
        # shellcheck disable=SC2016  # The inner shell expands these.
        works env -i PATH=/usr/bin:/bin bash -ec 'source /usr/share/modules/init/bash
            module use "$1"
            module load tessera
            mpiexec --version
            pkg-config --print-provides ompi-c
            test "$MPI_HOME" -ef "$2"
            module unload tessera
            echo "$PATH"' bash "$folder" "$PREFIX"
        says '^mpiexec \(Tessera\)'
        says "^ompi-c = $(tessera_info --version | cut -d' ' -f2)"
        says '^/usr/bin:/bin$'
    done
}
