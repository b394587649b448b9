#!/usr/bin/env bash
# with-slurm.sh COMMAND...: as root, run COMMAND beside a one-node Slurm that lasts only for it.
# Private network, host-name and mount namespaces keep it on loopback and off this machine's set-up.
set -euo pipefail
if [[ ${1:-} != --inside ]]; then
    exec unshare --net --uts --mount bash "$0" --inside "$@"
fi
shift

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # name look-ups want an address other than 127.0.0.1

home=$(mktemp -d)
chmod 755 "$home"
mkdir "$home/state" "$home/spool"
mount --bind "$home" /etc/slurm # Snakemake's job steps ignore SLURM_CONF
sed "s|@HOME@|$home|" "$(dirname "$0")/slurm.conf" >"$home/slurm.conf"
install -m 600 <(head -c 128 /dev/urandom) "$home/munge.key"

daemons=()
start() {
    "$@" >"$home/$1.log" 2>&1 &
    daemons=($! "${daemons[@]}")
}
stop() {
    scancel --me || true
    for pid in "${daemons[@]}"; do
        kill "$pid" && wait "$pid" || true
    done
}
await() {
    for _ in {1..60}; do
        "$@" && return
        sleep 0.25
    done
    tail "$home"/*.log >&2
    return 1
}
node_is_idle() { [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]]; }

trap stop EXIT
start munged --foreground --socket "$home/munge.sock" --key-file "$home/munge.key" \
    --pid-file "$home/munge.pid" --seed-file "$home/munge.seed"
await test -S "$home/munge.sock"
start slurmctld -D
start slurmd -D -N localhost
await node_is_idle
"$@"
