# Runs a command with a pod's view of DNS. `sandbox exec` has given this shell a mount namespace of its own.
set -e
mount --no-mtab --bind {{.Sandbox.Dir}}/resolv.conf /etc/resolv.conf
# Otherwise the C library may ask systemd-resolved, which knows nothing of the sandbox.
if [ -e /etc/nsswitch.conf ]; then
	mount --no-mtab --bind {{.Sandbox.Dir}}/nsswitch.conf /etc/nsswitch.conf
fi
export PATH="{{.Sandbox.Dir}}/bin:$PATH"
exec "$@"
