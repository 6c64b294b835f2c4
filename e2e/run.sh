#!/bin/sh
# Runs stories in a fresh sandbox, and takes it down afterwards.
# Usage: e2e/run.sh [--groups 'GROUP...'] NODES BUILD_TAGS [TEST_FLAG...]
# The groups are those of e2e/groups/groups.txt. They run one after another, and a failed one does not stop the rest.
set -eu
groups=
if [ "$1" = --groups ]; then
	groups=$2
	shift 2
fi
nodes=$1 tags=$2
shift 2
cd "$(dirname "$0")/.."

stories_in() { awk -v group="$1" '/^[a-z]/ && $1 == group {print $2}' e2e/groups/groups.txt; }
stories_outside() { awk -v group="$1" '/^[a-z]/ && $1 != group {print $2}' e2e/groups/groups.txt; }

for group in $groups; do
	[ -n "$(stories_in "$group")" ] || { echo "e2e/groups/groups.txt has no group $group." >&2; exit 2; }
	case "$*" in *-test.skip*) echo "A group is selected with -test.skip, so narrow it with -test.run." >&2; exit 2 ;; esac
done

# Some stories start the second sandbox.
down() { bin/sandbox down --name elsewhere && bin/sandbox down --name stories; }
up() { down && bin/sandbox up --name stories --nodes "$nodes"; }
run() { bin/sandbox exec --name stories -- bin/stories.test -test.v -test.parallel 32 -test.timeout 3h "$@"; }

# build_for builds the programs that only one story needs, if the group has that story.
build_for() {
	for story in $(stories_in "$1"); do
		case $story in
		TestTenantOfTheLastReleaseSurvivesAnUpgrade) bin/sandbox released || return ;;
		TestHelmInstallsUpgradesAndUninstallsTheProvider | TestPlatformEngineersDay) make --no-print-directory bin/helm || return ;;
		TestTopAndAutoscaling) make --no-print-directory bin/metrics-server || return ;;
		esac
	done
}

# Everything is built outside the sandbox, which has no route to the module proxy.
make --no-print-directory bin/capn
go -C e2e test -c -tags "$tags" -o ../bin/stories.test ./stories

trap down EXIT
trap 'exit 130' INT TERM
if [ -z "$groups" ]; then
	up
	run "$@"
	exit
fi

# A group that passes leaves the sandbox fit for the next. One that fails may not, so the next gets a new one.
status=0 result=none summary=
for group in $groups; do
	echo "=== GROUP $group"
	began=$(date +%s)
	if build_for "$group" && { [ "$result" = PASS ] || up; } &&
		run -test.skip "^($(stories_outside "$group" | paste -sd '|' -))\$" "$@"; then
		result=PASS
	else
		result=FAIL status=1
	fi
	seconds=$(($(date +%s) - began))
	line="--- GROUP $result: $group ($((seconds / 60)) min $((seconds % 60)) s)"
	echo "$line"
	summary="$summary$line\n"
done
printf '\n%b' "$summary"
exit "$status"
