#!/bin/sh
# One event comes on stdin. Exit 0 acknowledges it; any other exit has it sent
# again, so the receiver should pass over an id that it has seen.
set -eu

# With no exemption, a loopback address is the host's too, and not the cage's own.
exec curl --silent --show-error --fail --max-time 30 --noproxy '' --output /dev/null \
	--header 'Content-Type: application/json' --data-binary @- \
	--url "${PAWL_WEBHOOK_URL:?set it where pawl serve runs}"
