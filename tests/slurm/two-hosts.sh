#!/bin/bash
# Runs a sweep over TCP between two network namespaces, and compares it with a local run. Needs root.
#   two-hosts.sh PERFSWEEP SPEC
set -euo pipefail
perfsweep=$(realpath "$1") spec=$(realpath "$2")
a=perfsweep-a$$ b=perfsweep-b$$ work=$(mktemp -d)
export PATH=$PATH:/usr/sbin OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
trap 'rm -rf "$work"; ip netns delete "$a"; ip netns delete "$b"' EXIT

ip netns add "$a"
ip netns add "$b"
ip -n "$a" link add wire type veth peer name wire netns "$b"
ip -n "$a" address add 10.77.0.1/24 dev wire
ip -n "$b" address add 10.77.0.2/24 dev wire
for host in "$a" "$b"; do
  ip -n "$host" link set lo up
  ip -n "$host" link set wire up
done

# In place of ssh. With a host name of its own, Open MPI takes the namespace for another machine.
cat >"$work/agent" <<AGENT
#!/bin/bash
shift
exec ip netns exec $b unshare --uts bash -c "hostname second; \$*"
AGENT
chmod +x "$work/agent"

ip netns exec "$a" mpirun --host 10.77.0.1:2,10.77.0.2:2 --bind-to none \
  --mca plm_rsh_agent "$work/agent" --mca pml ob1 --mca btl self,tcp \
  "$perfsweep" run "$spec" -o "$work/tcp.h5" --threads 1
echo "The second host sent $(ip netns exec "$b" cat /sys/class/net/wire/statistics/tx_bytes) bytes."

"$perfsweep" run "$spec" -o "$work/local.h5"
h5diff --exclude-path /log "$work/tcp.h5" "$work/local.h5"
echo "The two files hold the same numbers."
