# shellcheck disable=SC2154  # bats sets $output and $status.
bats_require_minimum_version 1.5.0

# Each test gets an empty home as its folder, the installation's programs, and no settings.
start_afresh() {
    cd "$BATS_TEST_TMPDIR" || return
    export HOME=$PWD PATH=$PREFIX/bin:$PATH
    unset "${!TESSERA_@}" "${!OMPI_@}" "${!MPICH_@}"
}

# For tests that change the installation. The copy is in $PREFIX.
use_own_copy() {
    cp -a "$PREFIX" "$PWD/$1"
    export PREFIX=$PWD/$1 PATH=$PWD/$1/bin:$PATH
}

# These look in the output of the last `run`, with extended regular expressions.
says() { grep -Eq -- "$1" <<<"$output" || show_failure "expected: $1"; }
never_says() { ! grep -Eq -- "$1" <<<"$output" || show_failure "not expected: $1"; }
says_once() { [[ $(grep -Ec -- "$1" <<<"$output") == 1 ]] || show_failure "expected once: $1"; }

show_failure() {
    printf '%s\n%s\n' "$1" "$output"
    return 1
}

# For setup_file: build_program NAME [FLAG...] compiles programs/NAME.c into $BATS_FILE_TMPDIR.
build_program() {
    "$PREFIX/bin/mpicc" -g -pthread "$BATS_TEST_DIRNAME/programs/$1.c" -o "$BATS_FILE_TMPDIR/$1" "${@:2}"
}

# install_project FOLDER: as a stranger would, into a prefix with the folder's name.
install_project() {
    local site=$BATS_FILE_TMPDIR/${1##*/}
    cmake -S "$1" -B "$site.build" -G Ninja -DTessera_ROOT="$PREFIX"
    cmake --build "$site.build"
    cmake --install "$site.build" --prefix "$site"
}
