#!/usr/bin/env bats
load helpers

setup() {
    start_afresh
    mkdir .tessera
}

# verbosity_is VALUE SOURCE [VARIABLE=VALUE...]
verbosity_is() {
    run -0 env "${@:3}" tessera_info --all --parsable
    says "^mca:btl:base:param:btl_base_verbose:value:$1\$"
    says "^mca:btl:base:param:btl_base_verbose:source:$2"
}

@test "each source beats the one before, and is named" {
    use_own_copy site
    verbosity_is 0 default
    echo 'btl_base_verbose = 1' >site/etc/tessera-mca-params.conf
    verbosity_is 1 'file \(.*/site/etc/tessera-mca-params.conf:1\)'
    printf '\nbtl_base_verbose = 2' >.tessera/mca-params.conf
    verbosity_is 2 'file \(.*/.tessera/mca-params.conf:2\)'
    verbosity_is 3 'environment \(OMPI_MCA_' OMPI_MCA_btl_base_verbose=3
    verbosity_is 4 'environment \(TESSERA_MCA_' OMPI_MCA_btl_base_verbose=3 TESSERA_MCA_btl_base_verbose=4
    echo 'btl_base_verbose = 5' >site/etc/tessera-mca-params-override.conf
    verbosity_is 5 'override file' TESSERA_MCA_btl_base_verbose=4
    says_once 'btl_base_verbose = 4 .* has no effect'
}

@test "a bad value or line is refused with its file and line" {
    printf '# mine\nbtl_base_verbose = high\ncoll_base_verbose\n' >.tessera/mca-params.conf
    run -1 tessera_info
    says '"high" for parameter btl_base_verbose in .*mca-params.conf:2; it takes an integer'
    says 'mca-params.conf:3: expected "="'
}

@test "a parameter file that cannot be read is named, but a closed home folder is not" {
    local unprivileged=()
    ((EUID != 0)) || unprivileged=(setpriv --bounding-set '-dac_override,-dac_read_search')
    install -m 0 /dev/null .tessera/mca-params.conf
    run -0 "${unprivileged[@]}" tessera_info
    says_once 'ignoring the parameter file .*Permission denied'
    mkdir -m 0 closed
    run -0 "${unprivileged[@]}" env HOME="$PWD/closed" tessera_info
    rmdir closed
    never_says ignoring
}

@test "a misspelt name gets one warning with the right one" {
    run -0 env TESSERA_MCA_btl_base_verbos=1 tessera_info
    says_once 'unknown parameter "btl_base_verbos".*Did you mean "btl_base_verbose"'
}

@test "Open MPI's names are accepted in silence" {
    run -0 env TESSERA_MCA_{pml=ob1,osc=^ucx,btl=^openib,mpi_yield_when_idle=1,btl_vader_fbox_max=1} \
        TESSERA_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_anything=1 tessera_info
    never_says '^tessera'
}

@test "the installed parameter file sets nothing" {
    run -0 tessera_info
    never_says 'Parameters that are set'
    [[ -s $PREFIX/etc/tessera-mca-params.conf ]]
}

@test "tessera_info --param lists only what it names" {
    run -0 tessera_info --param coll all
    says coll_base_verbose
    never_says btl_base_verbose
}

@test "tessera_info says what is wrong with its command line" {
    run -1 tessera_info --param nosuch all
    says 'no framework "nosuch".*btl'
    run -1 tessera_info --param btl
    says 'needs a component'
    run -1 tessera_info --parsble
    says 'try --parsable'
}

@test "--tune ranks between the user's file and the environment, and --mca beats both" {
    local info=(-n 1 tessera_info --param btl base)
    echo 'btl_base_verbose = 1' >.tessera/mca-params.conf
    echo '--mca btl_base_verbose 2' >fast.conf
    run -0 mpiexec --tune fast.conf "${info[@]}"
    says 'btl_base_verbose = 2 .*fast.conf:1'
    run -0 env OMPI_MCA_btl_base_verbose=3 mpiexec --tune fast.conf "${info[@]}"
    says 'btl_base_verbose = 3 '
    run -0 env TESSERA_MCA_btl_base_verbose=4 mpiexec --tune fast.conf --mca btl_base_verbose 5 "${info[@]}"
    says 'btl_base_verbose = 5 .*command line'
}

@test "a nested mpiexec inherits --mca, and its own wins" {
    run -0 mpiexec --mca btl_base_verbose 1 --mca coll_base_verbose 1 -n 1 mpiexec --mca coll_base_verbose 2 -n 1 tessera_info
    says 'btl_base_verbose = 1 '
    says 'coll_base_verbose = 2 '
}
