#!/usr/bin/env bash
# Reconstructs events with one worker on each node of the job. The arguments are those of `sagitta feed`:
#
#   sbatch --nodes=8 --time=2:00:00 sagitta.sbatch events --detector trackml --out results
#
# SAGITTA names the program, if it is not on the PATH, and SAGITTA_OPTIONS holds options of `sagitta launch`.
#SBATCH --job-name=sagitta
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --signal=B:USR1@90
set -euo pipefail

sagitta=${SAGITTA:-sagitta}
read -ra options <<<"${SAGITTA_OPTIONS:-}"
scratch=$(mktemp -d)
trap 'kill "${service:-}" 2>/dev/null && wait "$service"; rm -rf "$scratch"' EXIT

# Only this user can reach a socket in a private folder, so the service needs no keys and no free port.
endpoint=ipc://$scratch/service
scontrol show hostnames "$SLURM_JOB_NODELIST" >"$scratch/hosts"
# mpirun starts its daemons with srun. Each must get its node's cores, and not those of one task.
export SLURM_CPU_BIND=none
"$sagitta" launch --hostfile "$scratch/hosts" --listen "$endpoint" "${options[@]}" &
service=$!
until "$sagitta" status --to "$endpoint" --timeout 1 &>/dev/null; do
  kill -0 "$service" 2>/dev/null || exit 2
done

# Near the time limit the feeder writes what is under way and ends; --resume does the rest in another job.
"$sagitta" feed "$@" --to "$endpoint" &
feeder=$!
trap 'kill -USR1 "$feeder"' USR1
# The signal ends a wait, but not the feeder.
while kill -0 "$feeder" 2>/dev/null; do wait "$feeder" || true; done
trap '' USR1
"$sagitta" status --to "$endpoint" || true
wait "$feeder"
