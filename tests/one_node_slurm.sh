#!/usr/bin/env bash
# Runs a one-node Slurm on loopback, with all its files in the given folder, until it is terminated.
# Needs root and Debian's slurm-wlm and munge. Clients need SLURM_CONF=FOLDER/slurm.conf.
set -euo pipefail
folder=$1
export PATH=$PATH:/usr/sbin SLURM_CONF=$folder/slurm.conf
node=$(hostname -s)
read -r control_port node_port < <(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in held))')
chmod 755 "$folder"
mkdir -p "$folder/state" "$folder/spool"
(umask 077 && head -c 128 /dev/urandom > "$folder/munge.key")
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=$control_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
stop() {
    scancel --partition=main 2> /dev/null || true
    # A job that outlives the controller keeps trying to report its end, for minutes.
    for _ in $(seq 150); do [ -z "$(squeue --noheader 2> /dev/null)" ] && break; sleep 0.2; done
    kill $(jobs -p) 2> /dev/null || true
    wait
}
trap stop EXIT
trap 'exit 0' TERM INT
munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" 2> "$folder/munge.log" &
for _ in $(seq 50); do [ -S "$folder/munge.socket" ] && break; sleep 0.1; done
slurmctld -D &> /dev/null &
slurmd -D &> /dev/null &
for _ in $(seq 150); do
    if [ "$(sinfo --noheader --format=%T 2> /dev/null)" = idle ]; then
        touch "$folder/ready"
        wait
    fi
    sleep 0.2
done
tail "$folder"/*.log >&2
exit 1
