#!/usr/bin/env bash
# Reconstructs events with one worker on each node of the job. The arguments are those of `sagitta feed`:
#
#   sbatch --nodes=8 --time=2:00:00 sagitta.sbatch events --detector trackml --out results
#
# SAGITTA names the program, if it is not on the PATH, and SAGITTA_OPTIONS holds options of `sagitta launch`.
# With SAGITTA_FEEDERS=per-host each node reads its own part of the files, and writes results/part-K-of-N.
#SBATCH --job-name=sagitta
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --signal=B:USR1@90
set -euo pipefail

sagitta=${SAGITTA:-sagitta}
read -ra options <<<"${SAGITTA_OPTIONS:-}"
mapfile -t hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
# mpirun starts its daemons with srun. Each must get its node's cores, and not those of one task.
export SLURM_CPU_BIND=none
on_each_node=(srun --overlap --ntasks="${#hosts[@]}" --ntasks-per-node=1 --cpus-per-task="$SLURM_CPUS_ON_NODE" --input=none)

case ${SAGITTA_FEEDERS:-one} in
one) masters=$(((${#hosts[@]} + 1) / 2 < 8 ? (${#hosts[@]} + 1) / 2 : 8)) ;; # all here, each with its share of nodes
per-host) masters=per-host ;;
*) echo "SAGITTA_FEEDERS must be one or per-host" >&2 && exit 2 ;;
esac
[[ " ${options[*]}" == *" --masters"* ]] || options+=(--masters "$masters")

scratch=$(mktemp -d)
clean_up() {
  if kill "${service:-}" 2>/dev/null; then wait "$service" || true; fi
  [[ $masters != per-host ]] || "${on_each_node[@]}" rm -rf "$scratch" || true
  rm -rf "$scratch"
}
trap clean_up EXIT
# shellcheck disable=SC2016 # each node's shell expands it
[[ $masters != per-host ]] || "${on_each_node[@]}" bash -c 'mkdir -p -m 700 "$0" && [[ -O $0 && ! -L $0 ]]' "$scratch"

# Only this user can reach a socket in a private folder, so the service needs no keys and no free port.
endpoint=ipc://$scratch/service
printf '%s\n' "${hosts[@]}" >"$scratch/hosts"
"$sagitta" launch --hostfile "$scratch/hosts" --listen "$endpoint" "${options[@]}" &
service=$!
until "$sagitta" status --to "$endpoint" --timeout 1 &>/dev/null; do
  kill -0 "$service" 2>/dev/null || exit 2
done

if [[ $masters == per-host ]]; then
  # The master of each other node listens at the endpoint with the node's name added.
  # shellcheck disable=SC2016
  "${on_each_node[@]}" --label --kill-on-bad-exit=0 --wait=0 bash -c '((SLURM_NODEID == 0)) || own=.$SLURMD_NODENAME
    exec "$@" --to "$0${own:-}" --part "$((SLURM_NODEID + 1))/$SLURM_NTASKS"' "$endpoint" "$sagitta" feed "$@" &
else
  "$sagitta" feed "$@" --to "$endpoint" &
fi
feeder=$!
# Near the time limit a feeder writes what is under way and ends; --resume does the rest in another job.
trap 'kill -USR1 "$feeder"' USR1
# The signal ends a wait, but not the feeder.
while kill -0 "$feeder" 2>/dev/null; do wait "$feeder" || true; done
trap '' USR1
"$sagitta" status --to "$endpoint" || true
wait "$feeder"
