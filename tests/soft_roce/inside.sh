#!/usr/bin/env bash
# What scripts/soft-roce runs in its guest. Each run leaves NAME.json for outside.py to judge.
set -u
heddle=$1

# run NAME COMMAND ARGUMENT...
run() {
  local name=$1 began=$SECONDS
  shift
  "${under[@]}" "$heddle" "$@" --backend verbs --json >"$name.json"
  echo "$name: status $? after $((SECONDS - began)) s"
}
under=()

run header-version stress rdma-read/header-version --set bytes=4096 --actors 2 --time 5m
run seqlock stress rdma-read/seqlock --set bytes=4096 --actors 2 --rounds 500
run checksum stress rdma-read/checksum --set bytes=4096 --actors 2 --rounds 500
run packed stress rma-list/packed --rounds 200
run every-access stress card/every-access --rounds 20
run probe probe --time 10s

run no-such-device doctor --set device=rxe9
run no-such-gid doctor --set gid=9

# Root may lock any amount.
under=(prlimit --memlock=16384 setpriv --bounding-set=-ipc_lock)
run locked-memory doctor
under=()

run dead-peer stress rdma-read/seqlock --actors 2 --rounds 2000 --out dead-peer &
until (($(cat dead-peer/journals-*/orders 2>/dev/null | wc -c) > 4096)) || [[ -s dead-peer.json ]]; do
  sleep 0.2
done
for process in /proc/[0-9]*; do
  if grep -qzx OMPI_COMM_WORLD_RANK=0 "$process/environ" 2>/dev/null; then
    kill -KILL "${process#/proc/}"
  fi
done
wait

ip link set d0 down
run port-down doctor
