#!/usr/bin/env bash
# Starts or stops a private one-node Slurm cluster on loopback. Needs Linux with Slurm and munge installed.
# Usage: tests/slurm_cluster.sh start|stop DIR     and then: export SLURM_CONF=DIR/slurm.conf
# DIR holds the configuration, key, state and logs. Keep its path short and plain: sockets live there.
set -euo pipefail
if [ $# -ne 2 ] || { [ "$1" != start ] && [ "$1" != stop ]; }; then
  sed -n '2,4s/^# //p' "$0" >&2
  exit 1
fi
mkdir -p "$2"
folder=$(cd "$2" && pwd)
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin:/sbin

# wait_for COMMAND...: for up to 20 seconds.
wait_for() {
  local deadline=$((SECONDS + 20))
  until "$@"; do
    [ "$SECONDS" -lt "$deadline" ] || return 1
    sleep 0.1
  done
}
node_is_idle() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }
queue_is_empty() { [ -z "$(squeue --noheader 2>/dev/null)" ]; }
has_ended() { case $(ps -o stat= -p "$1") in '' | Z*) ;; *) return 1 ;; esac }

stop() {
  local daemon pid
  if [ -f "$folder/slurmctld.pid" ]; then
    scancel --partition=test || :
    wait_for queue_is_empty || :
  fi
  for daemon in slurmd slurmctld munged; do
    [ -f "$folder/$daemon.pid" ] || continue
    pid=$(<"$folder/$daemon.pid")
    # The number may have passed to another process since.
    if grep -qaF "$folder" "/proc/$pid/cmdline" 2>/dev/null; then
      kill "$pid"
      wait_for has_ended "$pid" || kill -9 "$pid"
    fi
    rm -f "$folder/$daemon.pid"
  done
}

start() {
  local host ports
  host=$(hostname -s)
  # Slurm cannot be given an address to listen on, only be held to that of the host's name.
  ports=$(python3 - <<'PYTHON'
import socket, sys
if not socket.gethostbyname(socket.gethostname()).startswith("127."):
    sys.exit("This host's name is not a loopback address, so the cluster would be open to the network.")
print(*(server.getsockname()[1] for server in [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]))
PYTHON
  )
  mkdir -p "$folder/state" "$folder/spool"
  cat >"$SLURM_CONF" <<CONF
ClusterName=irosis
SlurmctldHost=$host
SlurmctldPort=${ports% *}
SlurmdPort=${ports#* }
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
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
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
NodeName=$host CPUs=4 RealMemory=8000
PartitionName=test Nodes=ALL Default=YES State=UP
CONF
  (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
  trap stop EXIT
  # --force: munged objects to folders that are not laid out as a system's.
  munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
    --log-file="$folder/munged.log" --seed-file="$folder/munged.seed"
  slurmctld -c -f "$SLURM_CONF"
  slurmd -c -f "$SLURM_CONF"
  wait_for node_is_idle || { tail -n 5 "$folder"/slurm*.log >&2 && exit 1; }
  trap - EXIT
}

if [ "$1" = start ]; then start; else stop; fi
