#!/usr/bin/env bash
# Runs sweeps on a real one-node Slurm: one to its end, and one that has a job cancelled half way.
# Usage, as root: mk/slurm-check.sh PATH/TO/reseed
set -euo pipefail

fail() {
	echo "slurm-check: $*" >&2
	exit 1
}

# Slurm gets namespaces of its own: a network that has only loopback, and processes that all end with this script.
if [ $$ != 1 ]; then
	[ $# = 1 ] || fail "give the path of reseed"
	[ "$(id -u)" = 0 ] || fail "slurmd needs root"
	for program in munged slurmctld slurmd sbatch ip ss; do
		command -v "$program" >/dev/null || fail "$program is missing: apt-get install slurm-wlm munge iproute2"
	done
	state=$(mktemp -d)
	trap 'rm -rf "$state"' EXIT
	trap : INT TERM # so that the folder outlives the daemons
	unshare --net --uts --pid --mount-proc --kill-child bash "$0" "$(realpath "$1")" "$state"
	exit
fi

reseed=$1
cd "$2"
trap '[ $? = 0 ] || tail -n 20 ./*.log ./*/slurm/*.log >&2' EXIT
trap 'exit 130' INT TERM

# await SECONDS WHAT COMMAND...
await() {
	local what=$2 deadline=$((SECONDS + $1))
	shift 2
	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for $what"
		sleep 0.2
	done
}

start_slurm() {
	hostname localhost
	ip link set lo up
	ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, glibc finds no IPv4 and resolves nothing for Slurm
	chmod 711 .
	mkdir controller node
	mungekey --create --keyfile munge.key
	munged --foreground --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" --seed-file "$PWD/munge.seed" >munge.log 2>&1 &
	await 30 munged test -S munge.socket
	cat >slurm.conf <<-EOF
		ClusterName=check
		SlurmctldHost=localhost(127.0.0.1)
		CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
		SlurmUser=root
		AuthType=auth/munge
		AuthInfo=socket=$PWD/munge.socket
		StateSaveLocation=$PWD/controller
		SlurmdSpoolDir=$PWD/node
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		SlurmctldLogFile=$PWD/slurmctld.log
		SlurmdLogFile=$PWD/slurmd.log
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SlurmdParameters=config_overrides
		SchedulerParameters=batch_sched_delay=0
		NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
		PartitionName=all Nodes=localhost Default=YES
	EOF
	export SLURM_CONF=$PWD/slurm.conf
	slurmctld -D >/dev/null 2>&1 &
	slurmd -D >/dev/null 2>&1 &
	await 45 "the node" node_is_idle
	if ss -Hltn | grep -v ' 127\.0\.0\.1:'; then
		fail "a daemon listens on more than loopback"
	fi
	echo "$(sinfo --version) is up on loopback"
}

node_is_idle() { [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; }
queue_is_empty() { [ -z "$(squeue --noheader)" ]; }
sweep() { "$reseed" sweep runs.jsonl --episodes 1024 --tests 20 --threads 1 --slurm --out "$@"; }

# expect TEXT COMMAND...
expect() {
	local want=$1 got
	shift
	got=$("$@")
	echo "$got"
	[[ $got == *"$want"* ]] || fail "expected \"$want\""
}

each_ran_once() {
	local finished
	finished=$(cat "$1"/slurm/*.log | grep '^finished ' | sort)
	[ "$(wc -l <<<"$finished")" = 4 ] && [ "$(uniq <<<"$finished" | wc -l)" = 4 ] || fail "not four runs, once each: $finished"
	expect "every run has finished" sweep "$@"
}

start_slurm
cat >runs.jsonl <<'EOF'
{"world": "abcds", "arch": "text-only", "width": 32, "layers": 1, "steps": 60, "seeds": [1, 2]}
{"world": "abcds", "arch": "recurrent", "width": 32, "layers": 1, "steps": 60, "seeds": [1]}
{"world": "abcds", "arch": "two-pass", "width": 32, "layers": 1, "steps": 2400, "seeds": [1]}
EOF

echo "== A sweep of four runs, in four jobs"
expect "4 shards" sweep whole
expect "Nothing to submit" sweep whole
await 600 "the jobs" queue_is_empty
each_ran_once whole

echo "== The same in two jobs, one of which is cancelled in its second run"
expect "2 shards" sweep broken --jobs 2
await 600 "half of the run" grep -qsE '^step 1[0-9]{3},' -r broken/slurm
job=$(basename broken/slurm/*_2.log .log)
scancel "$job"
await 600 "the jobs" queue_is_empty
grep interrupted "broken/slurm/$job.log" || fail "job $job was not interrupted"
"$reseed" report broken | grep '| 0 of 1 |' || fail "the report does not show the missing run"
expect "1 shards" sweep broken --jobs 2
await 600 "the job" queue_is_empty
grep -hE '^continuing .* from step [0-9]{4}' broken/slurm/*.log || fail "the cancelled run did not continue"
each_ran_once broken --jobs 2
expect "$("$reseed" report whole)" "$reseed" report broken

scontrol shutdown
echo "slurm-check passed: no run was lost or done twice, and both sweeps have the same results"
