#!/bin/sh
set -e
# An older AppArmor cannot read the profile, and has no need of it.
if [ -e /etc/apparmor.d/abi/4.0 ]; then
	ln -sf /usr/share/pawl/apparmor /etc/apparmor.d/pawl
	if aa-enabled --quiet 2>/dev/null; then
		apparmor_parser --replace --skip-read-cache /etc/apparmor.d/pawl || echo "pawl: its AppArmor profile was not loaded; see pawl doctor" >&2
	fi
fi
