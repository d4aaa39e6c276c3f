#!/bin/bash
# What ./dev does to a newcomer's machine. Stand-ins for apt and CMake ensure that nothing is installed or built.
# seconds: 280
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

# The machine has no packages. apt-get prints its arguments, and CMake ends the command.
setup() {
    stand_in dpkg-query false
    stand_in apt-get 'echo "apt-get $*"'
    stand_in sudo 'exec "$@"'
    stand_in cmake false
}

dev() { PATH=$PWD/bin:$PATH "$SOURCE/dev" "$@"; }

test_dev_run_installs_only_what_the_product_needs_to_build() {
    ends_with 1 dev run
    says '^dev: installing g\+\+ cmake ninja-build pkgconf python3 libboost-dev libdw-dev libfmt-dev libhwloc-dev libssl-dev$'
    says_once '^apt-get install'
}

test_dev_test_installs_the_daemons_with_the_stand_ins_for_debians_service_tools_first_on_path() {
    ends_with 1 dev test
    says "^apt-get install .* DPkg::Path=$SOURCE/.ci/no-services:.* nftables .* openssh-server"
}

test_those_stand_ins_start_no_service_and_record_each_as_disabled() {
    local tool
    for tool in invoke-rc.d deb-systemd-invoke deb-systemd-helper update-rc.d; do
        stand_in $tool "echo $tool \"\$@\""
    done
    PATH=$SOURCE/.ci/no-services:$PWD/bin:$PATH works sh -ec '
        invoke-rc.d munge start
        deb-systemd-invoke start ssh.service
        deb-systemd-helper --quiet was-enabled ssh.service
        deb-systemd-helper enable ssh.service
        update-rc.d ssh defaults'
    diff - log <<END
deb-systemd-helper --quiet was-enabled ssh.service
deb-systemd-helper update-state ssh.service
update-rc.d ssh defaults-disabled
END
}
