#!/usr/bin/env bash
# Runs a small study through a real single-node Slurm, cancels one of its jobs, runs it again, and compares the tables
# with those of a local run. Slurm lives in namespaces of its own, with no network but loopback, and ends with them.
#
# Usage: scripts/slurm_check.sh [STUDY]   as root, with trialbayes on PATH and Debian's slurm-wlm, munge and iproute2
set -euo pipefail

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

make_study() {
    local checkout=$1 study=$2
    mkdir -p "$study"/config/{trials,designs} "$study/data"
    echo "sampling: {ess_bulk: 1000, ess_tail: 500}" >"$study/config/config.yaml"
    cp "$checkout"/config/trials/{eolia,interferon}.yaml "$study/config/trials"
    cp "$checkout/data/interferon.csv" "$study/data"
    cat >"$study/config/designs/two_looks.yaml" <<YAML
type: binary
event_is: bad
looks: [100, 200]
prior: flat
stop: {benefit: 0.98}
scenarios: {no_effect: {control: 0.4, treatment: 0.4}}
simulations: 2000
YAML
}

start_slurm() {
    local work=$1
    hostname localhost
    ip link set lo up
    # Slurm resolves names only where the machine has an address besides 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    mount -t tmpfs tmpfs /run
    mount -t tmpfs tmpfs /etc/slurm
    mkdir -p /run/munge "$work"/slurm/{state,spool}
    # The node claims more than it may have, so that the study's own requests fit on any machine.
    cat >/etc/slurm/slurm.conf <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
EnforcePartLimits=ALL
MpiDefault=none
ReturnToService=2
StateSaveLocation=$work/slurm/state
SlurmdSpoolDir=$work/slurm/spool
SlurmctldLogFile=$work/slurm/slurmctld.log
SlurmdLogFile=$work/slurm/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
    mungekey --create --keyfile /run/munge/key
    munged --force --key-file /run/munge/key --seed-file /run/munge/seed --log-file "$work/slurm/munged.log"
    slurmctld
    slurmd
    for _ in {1..60}; do
        [[ $(sinfo --noheader --format %T) == idle ]] && return
        sleep 1
    done
    fail "Slurm did not start. Its logs are in $work/slurm."
}

submit() {
    trialbayes run --slurm --slurm-no-account --slurm-status-command squeue \
        --default-resources slurm_partition=main \
        --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 3 "$@"
}

# Waits until an analysis is under way, cancels its job, and prints that job's number.
cancel_an_analysis() {
    local run=$1 job=
    until [[ -n $job ]]; do
        kill -0 "$run" 2>/dev/null || fail "The run ended before a job could be cancelled."
        sleep 0.2
        compgen -G "results/work/receipts/clean/*" >/dev/null || continue
        job=$(squeue --noheader --states RUNNING --format "%i %k" | awk '/analysis/ && !found++ {print $1}')
    done
    scancel "$job"
    echo "$job"
}

memory_asked() {
    squeue --noheader --states all --format "%m" "$@" | tr -d M
}

inside() {
    local work=$1 run job
    start_slurm "$work"
    cd "$work/on slurm"

    submit --retries 0 >"$work/cancelled.log" 2>&1 &
    run=$!
    job=$(cancel_an_analysis $run)
    wait $run && fail "The run succeeded although job $job was cancelled."
    [[ ! -e results/tables ]] || fail "There are tables although job $job was cancelled."
    echo "Cancelled job $job. With no retries the run failed, and wrote no tables."

    submit >"$work/finished.log" 2>&1 &
    run=$!
    job=$(cancel_an_analysis $run)
    wait $run || fail "The second run failed. See $work/finished.log."
    grep -qx $((2 * $(memory_asked --jobs "$job"))) <(memory_asked) || fail "Job $job was not retried with more memory."
    echo "Cancelled job $job of the next run. It was retried with twice the memory."
    squeue --states all --format "%.4i %.10T %.5C %.11m %.11l  %k"
    diff --recursive "$work/local/results/tables" results/tables || fail "The tables differ."
    echo "That run finished the work, and its tables are byte for byte those of the local run."
}

if [[ ${1:-} == --inside ]]; then
    [[ $$ == 1 ]] || fail "This part runs only in its own namespaces."
    inside "$2"
    exit
fi

work=$(mktemp --directory)
for copy in local "on slurm"; do
    if [[ $# -gt 0 ]]; then
        mkdir "$work/$copy"
        tar --create --directory "$1" --exclude ./results --exclude "./.?*" . | tar --extract --directory "$work/$copy"
    else
        make_study "$(dirname "$0")/.." "$work/$copy"
    fi
done
# This also fetches the toolchain, as a login node would.
(cd "$work/local" && trialbayes run >"$work/local.log" 2>&1) || fail "The local run failed. See $work/local.log."
unshare --net --uts --mount --ipc --pid --fork --mount-proc --kill-child "$BASH" "$0" --inside "$work"
rm -r "$work"
