#!/bin/bash
# A copy of a library or program outside its installation, as sbcast --send-libs leaves one under /tmp, takes no code
# and no parameters from a folder above it that anyone may write to, or that belongs to another user.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

# ./job has no run path, and so no other way to an installation.
mv job job_with_run_path
cc "$CASES/_job.c" -o job -I"$PREFIX/include" -L"$PREFIX/lib" -lmpi_abi -lm

mkdir -p above/mine/libs above/lib above/etc
cp "$PREFIX/lib/libmpi_abi.so.1" "$PREFIX"/bin/{mpiexec,mpicc,tessera_info} above/mine/libs/
cp "$PREFIX/lib/libmpi_abi.so.1" above/mine/
cp -r "$PREFIX/lib/tessera" above/lib/
echo 'planted = 1' >above/etc/tessera-mca-params.conf

takes_nothing() {
    for folder in mine mine/libs; do
        refused env LD_LIBRARY_PATH="$PWD/above/$folder" ./job
        says 'is in no installation'
    done
    attempt above/mine/libs/tessera_info
    says 'is in no installation'
    never_says 'planted|native'
    refused above/mine/libs/mpicc -show
    works above/mine/libs/mpiexec -n 1 env
    never_says above/lib
}

# A drop-in library does not take the library three folders above it. A sanitizer's build has none.
if [[ -d $PREFIX/lib/tessera/compat ]]; then
    mkdir -p above/a/b/c
    cp "$PREFIX/lib/tessera/compat/mpich/libmpi.so.12" above/a/b/c/
    cp "$PREFIX/lib/libmpi_abi.so.1" above/
    refused env LD_PRELOAD="$PWD/above/a/b/c/libmpi.so.12" true
    says 'is in no installation'
fi

# The user's own folders serve.
right_on 1 env LD_LIBRARY_PATH="$PWD/above/mine/libs" ./job
says planted

chmod 1777 above
takes_nothing

# A program's run path leads a copy to the installation of its original, but does not lead another build there.
right_on 1 env LD_LIBRARY_PATH="$PWD/above/mine/libs" ./job_with_run_path
never_says planted
mkdir above/mine/other
cat "$PREFIX/lib/libmpi_abi.so.1" - <<<longer >above/mine/other/libmpi_abi.so.1
refused env LD_LIBRARY_PATH="$PWD/above/mine/other" ./job_with_run_path
says 'is in no installation'

# With plugins that the user names, the copy works.
for program in job job_with_run_path; do
    right_on 1 env LD_LIBRARY_PATH="$PWD/above/mine/libs" TESSERA_MCA_mca_base_component_path="$PREFIX/lib/tessera" \
        "./$program"
    every_line_matches '^right on 1$'
done

chmod 755 above
chown -R nobody above/lib above/etc || skip "giving files to another user takes root"
takes_nothing

# An installation that belongs wholly to another user is sound.
cp "$PREFIX/lib/libmpi_abi.so.1" above/lib/
chown -R nobody above
right_on 1 env LD_LIBRARY_PATH="$PWD/above/lib" ./job

mkdir -m 1777 public
mkdir public/{bin,lib} elsewhere
cp "$PREFIX/lib/libmpi_abi.so.1" public/lib/
ln -s "$PREFIX/lib/tessera" public/lib/
# Another user's link could be turned to anywhere.
ln -s "$PWD/elsewhere" public/etc
right_on 1 env LD_LIBRARY_PATH="$PWD/public/lib" ./job
chown -h nobody public/etc
refused env LD_LIBRARY_PATH="$PWD/public/lib" ./job
says 'is in no installation'

mkdir public/.tessera
echo 'planted = 1' >public/.tessera/mca-params.conf
chown -R nobody public/.tessera
right_on 1 env HOME="$PWD/public" ./job_with_run_path
says "another user's"
never_says planted
