#!/usr/bin/env bats
# Man pages, completion and the module.
load helpers

setup() { start_afresh; }

# complete_line LINE: prints what bash would offer at the end of the line.
complete_line() {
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

@test "man finds a page for each program by PATH alone, and formats it without a warning" {
    for program in mpiexec mpirun mpicc mpicxx mpic++ mpiCC mpifort mpif90 mpif77 tessera_info; do
        run -0 --separate-stderr env -u MANPATH man --warnings "$program"
        says "^Tessera [0-9]"
        never_says '\]\(|```|\|---'
        # shellcheck disable=SC2154  # bats sets it.
        [[ -z $stderr ]] || show_failure "$stderr"
    done
}

@test "the man page of tessera_info has every parameter" {
    MANWIDTH=200 man tessera_info | tr -s ' ' '\n' >words
    tessera_info --all --parsable | grep :param: | cut -d: -f5 >parameters
    run -1 grep -vxFf words parameters
}

@test "mpiexec knows each flag that is completed, and its man page has them all" {
    MANWIDTH=200 man mpiexec | tr -s ' ,' '\n' >words
    flags=$(complete_line 'mpiexec -')
    for flag in $flags; do
        grep -qxF -- "$flag" words
        run mpiexec "$flag"
        never_says 'unknown option'
    done
    mpiexec --help | grep -oP '(?<![\w-])--?[a-zA-Z][a-z-]*' >described
    run -1 grep -vxF -e "${flags// /$'\n'}" described
}

@test "flags, parameters and their values are completed" {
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

@test "the module follows its installation, also through a link, and unloads" {
    mkdir site
    ln -s "$PREFIX/share/modulefiles/tessera" site/
    for folder in "$PREFIX/share/modulefiles" "$PWD/site"; do
        # shellcheck disable=SC2016  # The inner shell expands these.
        run -0 env -i PATH=/usr/bin:/bin bash -ec 'source /usr/share/modules/init/bash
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
