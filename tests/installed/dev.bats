#!/usr/bin/env bats
# What ./dev does to a newcomer's machine. Stand-ins for apt and CMake see to it that nothing is installed or built.
load helpers

# The machine has no packages. apt-get prints its arguments, and CMake ends the command.
setup() {
    start_afresh
    source_tree=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
    mkdir bin
    stand_in dpkg-query false
    stand_in apt-get 'echo "apt-get $*"'
    stand_in sudo 'exec "$@"'
    stand_in cmake false
}

stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

dev() { PATH=$PWD/bin:$PATH "$source_tree/dev" "$@"; }

@test "./dev run installs only what the product needs to build" {
    run -1 dev run
    says '^dev: installing g\+\+ cmake ninja-build pkgconf python3 libboost-dev libfmt-dev libhwloc-dev libssl-dev$'
    says_once '^apt-get install'
}

@test "./dev test installs the daemons with the stand-ins for Debian's service tools first on PATH" {
    run -1 dev test
    says "^apt-get install .* DPkg::Path=$source_tree/.ci/no-services:.* nftables .* openssh-server"
}

@test "those stand-ins start no service, and record each as disabled" {
    local tool
    for tool in invoke-rc.d deb-systemd-invoke deb-systemd-helper update-rc.d; do
        stand_in $tool "echo $tool \"\$@\""
    done
    PATH=$source_tree/.ci/no-services:$PWD/bin:$PATH run -0 sh -ec '
        invoke-rc.d munge start
        deb-systemd-invoke start ssh.service
        deb-systemd-helper --quiet was-enabled ssh.service
        deb-systemd-helper enable ssh.service
        update-rc.d ssh defaults'
    diff - <(echo "$output") <<END
deb-systemd-helper --quiet was-enabled ssh.service
deb-systemd-helper update-state ssh.service
update-rc.d ssh defaults-disabled
END
}
