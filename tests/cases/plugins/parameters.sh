#!/bin/bash
# Where parameters come from, and how tessera_info shows them.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

setup() { mkdir .tessera; }

# verbosity_is VALUE SOURCE [VARIABLE=VALUE...]
verbosity_is() {
    works env "${@:3}" tessera_info --all --parsable
    says "^mca:btl:base:param:btl_base_verbose:value:$1\$"
    says "^mca:btl:base:param:btl_base_verbose:source:$2"
}

test_each_source_beats_the_one_before_and_is_named() {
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

test_a_bad_value_or_line_is_refused_with_its_file_and_line() {
    printf '# mine\nbtl_base_verbose = high\ncoll_base_verbose\n' >.tessera/mca-params.conf
    ends_with 1 tessera_info
    says '"high" for parameter btl_base_verbose in .*mca-params.conf:2; it takes an integer'
    says 'mca-params.conf:3: expected "="'
}

test_a_parameter_file_that_cannot_be_read_is_named_but_a_closed_home_folder_is_not() {
    local unprivileged=()
    ((EUID != 0)) || unprivileged=(setpriv --bounding-set '-dac_override,-dac_read_search')
    install -m 0 /dev/null .tessera/mca-params.conf
    works "${unprivileged[@]}" tessera_info
    says_once 'ignoring the parameter file .*Permission denied'
    mkdir -m 0 closed
    works "${unprivileged[@]}" env HOME="$PWD/closed" tessera_info
    rmdir closed
    never_says ignoring
}

test_the_installed_parameter_file_sets_nothing() {
    works tessera_info
    never_says 'Parameters that are set'
    [[ -s $PREFIX/etc/tessera-mca-params.conf ]]
}

test_tessera_info_param_lists_only_what_it_names() {
    works tessera_info --param coll all
    says coll_base_verbose
    never_says btl_base_verbose
}

test_tessera_info_says_what_is_wrong_with_its_command_line() {
    ends_with 1 tessera_info --param nosuch all
    says 'no framework "nosuch".*btl'
    ends_with 1 tessera_info --param btl
    says 'needs a component'
    ends_with 1 tessera_info --parsble
    says 'try --parsable'
}

test_tune_ranks_between_the_users_file_and_the_environment_and_mca_beats_both() {
    local info=(-n 1 tessera_info --param btl base)
    echo 'btl_base_verbose = 1' >.tessera/mca-params.conf
    echo '--mca btl_base_verbose 2' >fast.conf
    works mpiexec --tune fast.conf "${info[@]}"
    says 'btl_base_verbose = 2 .*fast.conf:1'
    works env OMPI_MCA_btl_base_verbose=3 mpiexec --tune fast.conf "${info[@]}"
    says 'btl_base_verbose = 3 '
    works env TESSERA_MCA_btl_base_verbose=4 mpiexec --tune fast.conf --mca btl_base_verbose 5 "${info[@]}"
    says 'btl_base_verbose = 5 .*command line'
}

test_a_nested_mpiexec_inherits_mca_and_its_own_wins() {
    works mpiexec --mca btl_base_verbose 1 --mca coll_base_verbose 1 -n 1 mpiexec --mca coll_base_verbose 2 -n 1 tessera_info
    says 'btl_base_verbose = 1 '
    says 'coll_base_verbose = 2 '
}
