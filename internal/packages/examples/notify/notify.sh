#!/bin/sh
# One event comes on stdin. Exit 0 acknowledges it; any other exit has it sent again.
set -eu

event=$(cat)
pick() { printf '%s' "$event" | jq --raw-output "$1"; }

urgency=$(pick 'if .topic | startswith("signal/") then "critical" else "normal" end')
title=$(pick '"pawl: \(.topic) from \(.sender)"')
# A notice may be read as markup, and the payload is anyone's text.
body=$(pick '.payload | (objects | .why // .question // .text) // . | tostring | .[:400] | @html')

exec notify-send --app-name=pawl --urgency="$urgency" -- "$title" "$body"
