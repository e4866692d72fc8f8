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

run header-version stress rdma-read/header-version --set bytes=4096 --actors 2 --time 5m --shrink-time 1s
run seqlock stress rdma-read/seqlock --set bytes=4096 --actors 2 --rounds 300
run checksum stress rdma-read/checksum --set bytes=4096 --actors 2 --rounds 300
run packed stress rma-list/packed --rounds 100
run ring stress rdma-ring/write-then-flag --rounds 100
run two-queues stress rdma-ring/two-queues --set relaxed-ordering=on --rounds 20 --shrink-time 1s
run robust stress rma-lock/robust --actors 2 --rounds 50
run every-access stress nic/every-access --rounds 20
# On a busy host, the guest's processors seldom run at the same moment.
for time in 5s 30s 3m; do
  run probe probe --time $time
  grep -q '"torn_lines":{"seen":[1-9]' probe.json && break
done

run classes doctor --set traffic-class=104 --set service-level=3
run no-such-device doctor --set device=rxe9
run no-such-gid doctor --set gid=9

# Root may lock any amount.
under=(prlimit --memlock=16384 setpriv --bounding-set=-ipc_lock)
run locked-memory doctor
under=()

# The run goes on with new ranks, and is ended when it has started them.
"$heddle" stress rdma-read/seqlock --backend verbs --actors 2 --time 1h --out peer --json >dead-peer.json &
run=$!
await() { until "$@" || [[ -s dead-peer.json ]]; do sleep 0.2; done; }
has_begun_rounds() { [[ -n $(find peer -name orders -size +4k 2>/dev/null) ]]; }
await has_begun_rounds
journals=(peer/journals-*)
environment=$(grep -lzx OMPI_COMM_WORLD_RANK=0 /proc/[0-9]*/environ 2>/dev/null)
kill -KILL "${environment//[^0-9]/}"
await test ! -d "${journals[0]}"
await compgen -G 'peer/journals-*' >/dev/null
kill "$run"
wait

ip link set d0 down
run port-down doctor
