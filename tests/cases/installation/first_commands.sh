#!/bin/bash
# The commands of the README and of installing.md work as they are written.
# seconds: 280
# They run in the project's own folder, under an overlay that keeps their changes from everyone else. So they
# find its build up to date, and compile nothing but their programs.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
needs_namespaces
needs_build_tree
if [[ ! $BUILD -ef $SOURCE/build ]] || ! grep -q '^TESSERA_WARNINGS_ARE_ERRORS:BOOL=ON' "$BUILD/CMakeCache.txt"; then
    skip "this case needs the build tree that ./dev makes"
fi

# cover FOLDER: from now on, changes to the folder go to memory, and only this case sees them.
cover() {
    local layers
    layers=$(mktemp -d "$COMMON/memory/XXXXXX")
    mkdir "$layers"/{changes,work}
    ln -s "$1" "$layers/original" # Options cannot hold every path.
    (cd "$layers" && mount -t overlay overlay -o lowerdir=original,upperdir=changes,workdir=work "$1") ||
        skip "this case needs a kernel that lets it mount an overlay"
}

mkdir memory
mount -t tmpfs tmpfs memory
cover "$SOURCE"

setup() {
    # The installation under test is first on PATH, and would hide a command that the page forgets.
    PATH=$PWD/bin:${PATH#*:}
    stand_in apt-get 'echo "a test installs no package" && exit 1'
}

run_page() { python3 -B "$HERE/_run_page.py" "$@"; }
in_source() { (cd "$SOURCE" && "$@"); }

test_the_commands_of_the_readme_build_test_install_and_run_a_job() {
    # "./dev test" would run this case again, and all the others. One quick test takes their place.
    stand_in ctest "exec '$(command -v ctest)' \"\$@\" --tests-regex '^layers/the_check_finds_violations$'"
    works in_source run_page README.md
    says '^dev: build/bin/mpiexec -n 4 build/heat$'
    says '^100% tests passed, 0 tests failed out of 1$'
    says '^The ranks add up to 6$'
    works ldd "$SOURCE/build/hello"
    says "$HOME/tessera/lib/libmpi_abi"
}

test_the_commands_for_installing_give_an_installation_that_runs_a_job() {
    git -C "$SOURCE" rev-parse HEAD >/dev/null || skip "this test needs git, and a source that it has checked out"
    [[ -e /usr/share/modules/init/bash ]] || skip "this test needs environment-modules"
    cat >profile <<'END'
source /usr/share/modules/init/bash
# The clone is real. The built tree then takes its place, which saves compiling the product again.
git() {
    command git "${@/#URL/$SOURCE}" && test -f tessera/CMakeLists.txt && rm -rf tessera && ln -s "$SOURCE" tessera
}
# CMake must see that tree under its own name, and not the link's.
set -o physical
END
    # Where the .deb would have put it.
    cover /opt
    mkdir -p /opt/tessera
    mount --bind "$PREFIX" /opt/tessera

    mkdir sources
    (cd sources && BASH_ENV=$HOME/profile works run_page "$SOURCE/docs/installing.md")
    ~/tessera/bin/mpicc "$HERE/_app.c" -o app
    works ~/tessera/bin/mpiexec -n 4 ./app
    says '^4 ranks of Tessera'
}
