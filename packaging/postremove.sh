#!/bin/sh
set -e
if [ "$1" != upgrade ] && [ -L /etc/apparmor.d/pawl ]; then
	rm /etc/apparmor.d/pawl
	if [ -w /sys/kernel/security/apparmor/.remove ]; then
		printf pawl >/sys/kernel/security/apparmor/.remove || true
	fi
fi
