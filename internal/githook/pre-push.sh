#!/bin/sh
# Written by "pawl hook install git". "pawl hook remove git" takes it out.
refs=$(cat)
feed() { [ -z "$refs" ] || printf '%s\n' "$refs"; }

hooks=$(cd "$(dirname "$0")" && pwd) || exit
if [ -x "$hooks/pre-push.before-pawl" ]; then
	# Hook managers go by a hook's name and its neighbours, so it gets both back.
	(
		twin=$(mktemp -d "$hooks.XXXXXX") || exit
		trap 'rm -rf "$twin"' EXIT
		ln -s "$hooks"/* "$twin" && ln -sf "$hooks/pre-push.before-pawl" "$twin/pre-push" || exit
		feed | "$twin/pre-push" "$@"
	) || exit
fi

feed | PAWL_COMMAND -- "$@"
