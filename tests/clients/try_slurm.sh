#!/usr/bin/env bash
# try_slurm.sh PROGRAM: runs deploy/sagitta.sbatch in a Slurm whose two nodes are both this machine. It needs root.
set -euo pipefail

# In namespaces of its own the cluster has no network but loopback, and none of its processes outlives this one.
if (($$ != 1)); then
  exec timeout --signal=KILL 600 unshare --net --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi
script=$(realpath "$(dirname "$0")/../../deploy/sagitta.sbatch")
SAGITTA=$(realpath "$1")
scratch=$(mktemp -d)
trap '(($? == 0)) || tail -n 30 "$scratch"/*.log; rm -rf "$scratch"' EXIT
cd "$scratch"
export SAGITTA SLURM_CONF=$scratch/slurm.conf OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo

start_cluster() {
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo # with only 127.0.0.1, getaddrinfo takes IPv4 to be absent
  hostname localhost
  mkdir state
  cat >slurm.conf <<CONFIG
ClusterName=trial
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/%n
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
$(slurmd -C | sed -n 's/^NodeName=[^ ]*/NodeName=node[1-2] NodeAddr=127.0.0.1,127.0.0.1 Port=[6821-6822]/p')
PartitionName=all Nodes=ALL Default=YES
CONFIG
  slurmctld -D &>slurmctld.log &
  for node in node1 node2; do
    mkdir $node
    unshare --uts sh -c "hostname $node && exec slurmd -D -N $node" &>$node.log &
  done
  until [[ $(sinfo --noheader --format %T 2>/dev/null) == idle ]]; do sleep 0.2; done
}

submit() { sbatch --parsable --nodes="${nodes:-1}" --output=job.log "$script" events "$@"; }

# expect_exit STATUS JOB
expect_exit() {
  while [[ -n $(squeue --noheader --jobs "$2") ]]; do sleep 0.2; done
  cat job.log
  scontrol show job "$2" | grep -w "ExitCode=$1:0"
}

start_cluster
"$SAGITTA" simulate --events 40 --tracks 1000 --out events
"$SAGITTA" find events --detector toy --out expected

echo "A job gives the files of 'find'."
expect_exit 0 "$(submit --detector toy --out whole)"
diff --recursive --exclude summary.json --exclude '.*' expected whole

echo "So does one on two nodes, whose far worker has as many cores as the near one."
expect_exit 0 "$(nodes=2 submit --detector toy --out both)"
diff --recursive --exclude summary.json --exclude '.*' expected both
grep -q "on node2 has $(sed -n 's/.*on node1 has //p' job.log)$" job.log

echo "So do two masters on the first node."
expect_exit 0 "$(nodes=2 SAGITTA_OPTIONS="--masters 2" submit --detector toy --out shared)"
diff --recursive --exclude summary.json --exclude '.*' expected shared
grep -q "^master 1 on node1 .* is ready: [1-9]" job.log

expect_parts() {
  rm -rf joined && mkdir joined && cp "$1"/part-[12]-of-2/*.csv joined
  diff --recursive --exclude summary.json --exclude '.*' expected joined
}

echo "With a feeder on each node, each has its own master and half of the files."
expect_exit 0 "$(nodes=2 SAGITTA_FEEDERS=per-host submit --detector toy --out halves)"
expect_parts halves
grep -q "^master 1 on node2 .* is ready: 20 events" job.log

echo "Those feeders end early when warned, too."
job=$(nodes=2 SAGITTA_FEEDERS=per-host submit --detector toy --out early --repeat 2000)
until [[ $(compgen -G 'early/part-*/event00000000[01]-trigger.csv' | wc -l) == 2 ]]; do sleep 0.2; done
scancel --batch --signal=USR1 "$job"
expect_exit 1 "$job"
expect_exit 0 "$(nodes=2 SAGITTA_FEEDERS=per-host submit --detector toy --out early --resume)"
expect_parts early

echo "Wrong settings, of the stream or of the service, fail the job."
expect_exit 2 "$(submit --detector unknown --out none)"
expect_exit 2 "$(SAGITTA_OPTIONS="--device unknown" submit --detector toy --out none)"

echo "A job that is warned of its time limit ends early, and another does the rest."
job=$(submit --detector toy --out parts --repeat 2000)
until compgen -G 'parts/*-trigger.csv' >/dev/null; do sleep 0.2; done
scancel --batch --signal=USR1 "$job"
expect_exit 1 "$job"
expect_exit 0 "$(submit --detector toy --out parts --resume)"
diff --recursive --exclude summary.json --exclude '.*' expected parts
echo "The batch script works under $(sinfo --version)."
