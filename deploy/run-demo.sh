#!/usr/bin/env bash
# Installs what is missing, builds, and streams events through the service.
#
#   deploy/run-demo.sh                                  simulated events
#   deploy/run-demo.sh FOLDER --detector trackml ...    yours, with any options of 'sagitta feed'
set -euo pipefail
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1:-} == -* ]]; then
  sed -n '2,5s/^# \?//p' "$0"
  exit 2
fi

# shellcheck disable=SC2119
install_packages
configure release
cmake --build "$root/build/release" --target sagitta --parallel "$(nproc)"
sagitta=$root/build/release/sagitta

scratch=$(mktemp -d)
trap 'kill "${service:-}" 2>/dev/null && wait "$service"; rm -rf "$scratch"' EXIT
if (($# == 0)); then
  "$sagitta" simulate --detector toy --tracks 5000 --events 20 --out "$scratch/events"
  set -- "$scratch/events" --detector toy --repeat 25
fi
events=$1

results=
words=("$@")
for i in "${!words[@]}"; do
  [[ ${words[i]} != --out ]] || results=${words[i + 1]:-}
  [[ ${words[i]} != --out=* ]] || results=${words[i]#--out=}
done
if [[ -z $results ]]; then
  results=$root/build/demo-results
  rm -rf "$results"
  words+=(--out "$results")
fi

# A socket of its own cannot collide with a service that is running already.
endpoint=ipc://$scratch/service
"$sagitta" launch --workers 2 --listen "$endpoint" &
service=$!
"$sagitta" status --to "$endpoint" --timeout 60 >/dev/null
status=0
rate=$("$sagitta" feed "${words[@]}" --to "$endpoint") || status=$?
"$sagitta" status --to "$endpoint"
"$sagitta" stop --to "$endpoint"
wait "$service"
((status < 2)) || exit "$status"

echo
"$sagitta" score "$events" "$results" 2>/dev/null || echo "Some events have no truth beside them, or no result, and are not scored."
printf '\n%s\nThe results are in %s\n' "$rate" "$results"
exit "$status"
