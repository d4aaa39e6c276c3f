#!/bin/bash
# Programs that want no other MPI do not notice the loader's auditor.
# seconds: 120
# shellcheck source=../_helpers.sh disable=SC2016
. "$CASES/_helpers.sh"

# With an auditor, the loader has little room for the static thread-local storage of libraries.
cat >storage.c <<'END'
__attribute__((tls_model("initial-exec"))) __thread char storage[100000] = {42};
int first(void) { return storage[0]; }
END
cat >main.c <<'END'
#include <stdio.h>
int first(void);
int main(int argc, char** argv) { printf("%d %s %s\n", first(), argv[0], argv[argc - 1]); }
END
cc -shared -fPIC storage.c -o libstorage.so
cc main.c -o large_storage -L. -lstorage -Wl,-rpath,"$PWD"
works mpiexec -n 2 ./large_storage 'an argument'
says '^42 ./large_storage an argument$'
works mpiexec -n 1 -x GLIBC_TUNABLES=glibc.malloc.check=0 sh -c './large_storage again'
says '^42 ./large_storage again$'

# Memory checkers find nothing, also behind a wrapper, and still get the drop-in libraries.
for compiler in mpicc mpicc.openmpi; do
    $compiler "$HERE/_which.c" -o plain
    $compiler "$HERE/_which.c" -fsanitize=address -o sanitized
    for command in ./sanitized 'valgrind --quiet --error-exitcode=9 ./plain'; do
        works mpiexec -n 2 sh -c "$command"
        [[ $(<log) == 'Tessera on 2' ]] || fail "$command, built by $compiler"
    done
done

# The user's own auditors stay, and Tessera's is there once however deep jobs nest.
echo 'unsigned la_version(unsigned version) { return version; }' | cc -shared -fPIC -x c - -o auditor.so
works mpiexec -n 1 -x LD_AUDIT="$PWD/auditor.so" mpiexec -n 1 printenv LD_AUDIT
[[ $(<log) == "$PREFIX/lib/tessera/compat/redirect.so:$PWD/auditor.so" ]] || fail "wrong auditors"
works mpiexec -n 1 mpiexec --no-drop-in -n 1 sh -c 'echo "[${LD_AUDIT-unset}]"'
says '^\[unset\]$'
