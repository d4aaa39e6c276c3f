#!/bin/bash
# Each file goes to the fs component of the highest priority that serves it, and no other program loads one.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_files.c" files
mpicc -shared -fPIC "$HERE/_pretend_nfs.c" -o pretend_nfs.so
mkdir probe
mpicc -shared -fPIC "$HERE/_probe_fs.c" -o probe/mca_fs_probe.so
files=$PWD/files

test_a_program_that_uses_no_file_reads_no_fs_plugin() {
    use_own_copy site
    for file in site/lib/tessera/mca_fs_*; do echo broken >"$file"; done
    build "$CASES/_job.c" job
    right_on 2 mpiexec --explain -n 2 ./job
    never_says 'mca_fs|^fs:'
    build "$HERE/_files.c" files
    refused mpiexec -n 2 ./files data
    says 'passing over .*mca_fs_posix.so'
    says 'no fs component serves "data"'
}

test_the_file_system_at_the_end_of_the_links_decides() {
    mkdir remote
    ln -s remote/new link
    ln -s ../local remote/link
    local job=(-n 2 env LD_PRELOAD="$COMMON/pretend_nfs.so" "$files")
    works mpiexec --explain "${job[@]}" link remote/old remote/old
    says '^fs: nfs$'
    works mpiexec --explain "${job[@]}" remote/link
    says '^fs: posix$'
    works mpiexec --explain "${job[@]}" link local
    says '^fs: nfs posix$'

    for choice in 'fs ^nfs' 'fs posix' 'fs_posix_priority 99'; do
        # shellcheck disable=SC2086  # A name and a value.
        works mpiexec --explain --mca $choice "${job[@]}" link
        says '^fs: posix$'
        says 'posix: served a file on NFS'
    done
}

test_a_list_that_leaves_no_component_is_refused_but_open_mpis_names_are_not() {
    refused mpiexec --mca fs nfs -n 2 "$files" data
    says 'no fs component serves "data".*parameter "fs"'
    [[ ! -e data ]]
    works mpiexec --mca fs ufs --mca fs_ufs_lock_algorithm 1 -n 2 "$files" data
    never_says tessera
}

test_the_example_takes_its_own_files_and_its_stripes_shape_the_windows() {
    install_project "$PREFIX/share/doc/tessera/examples/fs" example
    export TESSERA_MCA_mca_base_component_path=$PWD/example/lib/tessera
    works tessera_info --param fs all
    says fs_example_suffix
    says fs_nfs_priority
    works mpiexec --explain --mca fs_base_verbose 1 -n 3 "$files" data.scratch
    says '^fs: example$'
    says 'not flushing data.scratch'
    says '^striping_unit=300000$'
    says '^cb_buffer_size=900000$'
    works mpiexec --explain -n 3 "$files" data
    says '^fs: posix$'
    says '^striping_unit=none$'
}

test_a_component_creates_with_the_hints_keeps_its_state_and_may_write_short() {
    export TESSERA_MCA_mca_base_component_path=$COMMON/probe
    works mpiexec -n 2 "$files" data
    says_once '^open to create, unit 300000$'
    says_once '^open, unit 300000$'
    says_times 2 '^release the state$'
    FAULT=quota refused "$files" data
    says 'cannot write 4 bytes .*quota exceeded'
    FAULT=short_table works "$files" data
    never_says '^open|^release'
}

test_a_component_that_breaks_its_contract_is_named() {
    export TESSERA_MCA_mca_base_component_path=$COMMON/probe
    for fault in 'serves:has no function "serves"' 'stripe:gives -1 as stripe_size' 'length:returns 5 from a write of 4'; do
        FAULT=${fault%%:*} refused mpiexec -n 2 "$files" data
        says "fs probe ${fault#*:}.*--mca fs \\^probe"
    done
}
