#!/bin/bash
# The .deb and the tarball install and run, and the project configures without its optional libraries.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_build_tree
works cpack --config "$BUILD/CPackConfig.cmake" -B "$PWD"
deb=$(echo "$PWD"/tessera_*.deb)

# runs_a_job_after_moving FOLDER
runs_a_job_after_moving() {
    mv "$1" 'new place'
    env -i PATH=/usr/bin:/bin 'new place/bin/mpicc' "$HERE/_app.c" -o app
    env -i PATH=/usr/bin:/bin 'new place/bin/mpifort' "$HERE/_app.f90" -o fortran_app
    works env -i 'new place/bin/mpiexec' -n 2 ./fortran_app
    says '^2 ranks of Tessera'
    works env -i 'new place/bin/mpiexec' -n 4 ./app
    says '^4 ranks of Tessera'
    works ldd app
    says 'new place/lib/libmpi_abi'
    works env -i 'new place/bin/tessera_info' --param btl sm
    says 'new place/lib/tessera/mca_btl_sm.so'
    works find 'new place' -xtype l -o -lname '/*'
    never_says .
}

test_dpkg_installs_the_deb_beside_debians_mpis_and_it_runs_a_job_after_a_move() {
    # A root of our own, whose dpkg knows this machine's packages and their files.
    mkdir -p root/var/lib/dpkg/{info,updates}
    cp /var/lib/dpkg/status root/var/lib/dpkg/
    cp /var/lib/dpkg/info/{format,*.list} root/var/lib/dpkg/info/
    dpkg --root="$PWD/root" --log="$PWD/dpkg.log" --force-not-root --no-triggers --install "$deb"
    works dpkg-query --admindir=root/var/lib/dpkg --list mpich openmpi-bin tessera
    says_times 3 '^ii '
    runs_a_job_after_moving root/opt/tessera
}

test_the_deb_keeps_to_its_own_folder_names_its_libraries_and_keeps_the_sites_settings() {
    dpkg-deb --fsys-tarfile "$deb" | tar t >files
    ends_with 1 grep -Ev '^\./(opt/(tessera/.*)?)?$' files
    works dpkg-deb --field "$deb" Depends
    says libhwloc
    says libssl3
    never_says 'mpich|openmpi'
    grep -qxF ".$(dpkg-deb --info "$deb" conffiles)" files
}

test_the_tarball_runs_a_job_after_a_move() {
    tar xf "$COMMON"/tessera-*.tar.gz
    runs_a_job_after_moving tessera-*
}

test_without_the_optional_libraries_and_gfortran_the_project_configures_and_says_what_it_leaves_out() {
    mkdir required
    for library in hwloc libdw; do
        grep -v '^Requires' "$(pkg-config --variable=pcfiledir $library)/$library.pc" >required/$library.pc
    done
    cp "$(pkg-config --variable=pcfiledir libcrypto)"/lib{crypto,ssl}.pc required/
    works env PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR="$PWD/required" \
        cmake -S "$SOURCE" -B build -G Ninja -DCMAKE_Fortran_COMPILER=NOTFOUND
    for part in btl.ucx btl.ofi pmi.pmix 'the Fortran'; do says "Leaving out $part"; done
    # Ninja refuses a plan that needs something for which there is no rule.
    works ninja -C build -t commands all
    says mca_btl_tcp
    never_says 'mca_btl_ucx|mca_btl_ofi|mca_pmi_pmix|mpi_fortran'
}
