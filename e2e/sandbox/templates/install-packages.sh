# Installs the Debian packages named in the arguments, without starting or enabling containerd's service.
set -eu
export DEBIAN_FRONTEND=noninteractive

# Maintainer scripts ask policy-rc.d before they start a service. A machine's own policy is left to decide.
policy=/usr/sbin/policy-rc.d
if [ ! -e "$policy" ]; then
	trap 'rm -f "$policy"' EXIT
	trap 'exit 1' HUP INT TERM
	printf '#!/bin/sh\nexit 101\n' >"$policy"
	chmod +x "$policy"
fi

apt-get update </dev/null
apt-get install --yes --no-install-recommends "$@" </dev/null

case " $* " in *" containerd "*)
	if command -v systemctl >/dev/null; then
		systemctl disable containerd.service || true
	fi
	;;
esac
