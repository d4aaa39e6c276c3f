#!/usr/bin/env bats
load helpers

setup_file() { cpack --config "$BUILD/CPackConfig.cmake" -B "$BATS_FILE_TMPDIR"; }

setup() {
    start_afresh
    deb=$(echo "$BATS_FILE_TMPDIR"/tessera_*.deb)
}

# runs_a_job_after_moving FOLDER
runs_a_job_after_moving() {
    mv "$1" 'new place'
    env -i PATH=/usr/bin:/bin 'new place/bin/mpicc' "$BATS_TEST_DIRNAME/programs/app.c" -o app
    env -i PATH=/usr/bin:/bin 'new place/bin/mpifort' "$BATS_TEST_DIRNAME/programs/app.f90" -o fortran_app
    run -0 env -i 'new place/bin/mpiexec' -n 2 ./fortran_app
    says '^2 ranks of Tessera'
    run -0 env -i 'new place/bin/mpiexec' -n 4 ./app
    says '^4 ranks of Tessera'
    run -0 ldd app
    says 'new place/lib/libmpi_abi'
    run -0 env -i 'new place/bin/tessera_info' --param btl sm
    says 'new place/lib/tessera/mca_btl_sm.so'
    run -0 find 'new place' -xtype l -o -lname '/*'
    [[ -z $output ]]
}

@test "dpkg installs the .deb beside Debian's MPIs, and it runs a job after a move" {
    # A root of our own, whose dpkg knows this machine's packages and their files.
    mkdir -p root/var/lib/dpkg/{info,updates}
    cp /var/lib/dpkg/status root/var/lib/dpkg/
    cp /var/lib/dpkg/info/{format,*.list} root/var/lib/dpkg/info/
    dpkg --root="$PWD/root" --log="$PWD/log" --force-not-root --no-triggers --install "$deb"
    run -0 dpkg-query --admindir=root/var/lib/dpkg --list mpich openmpi-bin tessera
    [[ $(grep -c '^ii ' <<<"$output") == 3 ]]
    runs_a_job_after_moving root/opt/tessera
}

@test "the .deb keeps to its own folder, names its libraries and keeps the site's settings" {
    dpkg-deb --fsys-tarfile "$deb" | tar t >files
    run -1 grep -Ev '^\./(opt/(tessera/.*)?)?$' files
    run -0 dpkg-deb --field "$deb" Depends
    says libhwloc
    says libssl3
    never_says 'mpich|openmpi'
    grep -qxF ".$(dpkg-deb --info "$deb" conffiles)" files
}

@test "the tarball runs a job after a move" {
    tar xf "$BATS_FILE_TMPDIR"/tessera-*.tar.gz
    runs_a_job_after_moving tessera-*
}

@test "without the optional libraries and gfortran, the project configures and says what it leaves out" {
    mkdir required
    grep -v '^Requires.private' "$(pkg-config --variable=pcfiledir hwloc)/hwloc.pc" >required/hwloc.pc
    cp "$(pkg-config --variable=pcfiledir libcrypto)/libcrypto.pc" required/
    run -0 env PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR="$PWD/required" \
        cmake -S "$BATS_TEST_DIRNAME/../.." -B build -G Ninja -DCMAKE_Fortran_COMPILER=NOTFOUND
    for part in btl.ucx btl.ofi pmi.pmix 'the Fortran'; do says "Leaving out $part"; done
    # Ninja refuses a plan that needs something for which there is no rule.
    run -0 ninja -C build -t commands all
    says mca_btl_tcp
    never_says 'mca_btl_ucx|mca_btl_ofi|mca_pmi_pmix|mpi_fortran'
}
