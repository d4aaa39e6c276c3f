#!/bin/bash
# Parameter files, hostfiles and application files of 4 MB are read or refused within seconds, with few words, and
# SIGTERM ends mpiexec while it reads.
# seconds: 120
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

briefly() { (($(wc -c <log) < 10000)) || fail "$(wc -c <log) bytes of complaints"; }
in_time() { works timeout -k 1 20 "$@"; briefly; }

seq -f 'name_%.0f = 1' 250000 >many.conf
refused mpiexec --tune many.conf -n 1 true
says 'many.conf has 250000 settings'

head -n 5000 many.conf >some.conf
in_time mpiexec --tune some.conf -n 2 ./job
says 'more parameters are unknown'

mkdir .tessera
sed 's/$/\r/' many.conf >.tessera/mca-params.conf
in_time mpiexec -n 1 ./job
says 'unknown parameter "name_1"'

{ head -c 4000000 /dev/zero | tr '\0' x; echo ' = 1'; } >.tessera/mca-params.conf
in_time ./job

seq 600000 >.tessera/mca-params.conf
refused ./job
says 'is it the right file'
briefly
rm -r .tessera

awk 'BEGIN { print "localhost"; for (n = 0; n < 300000; n++) print "10." int(n / 65536) "." int(n / 256) % 256 "." n % 256 }' >hosts
in_time mpiexec --hostfile hosts -n 1 ./job

{ seq -f '-genv NAME value_%.0f' 200000; echo '-n 1 ./job'; } >programs
in_time mpiexec --app programs

# A pipe can be read only once.
works mpiexec --tune <(echo '-x COLOUR=blue') -n 1 printenv COLOUR

mkfifo silent
for option in --tune --hostfile --app; do
    ends_with 124 timeout -k 10 0.2 mpiexec $option silent -n 1 true
done
