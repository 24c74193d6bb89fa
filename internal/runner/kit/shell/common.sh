# What the shims and wrappers share. The script that reads this has set kit.

# unlist NAME FOLDER takes whatever lies in FOLDER out of the variable NAME.
unlist() {
	local value=${!1-} entry
	while [[ $value =~ (--require=)?"$2"/[^:\ ]*[:\ ]? ]]; do
		entry=${BASH_REMATCH[0]}
		value=${value/"$entry"/}
	done
	if [[ $value == "${!1-}" ]]; then
		return
	elif [[ $value ]]; then
		export "$1=$value"
	else
		unset "$1"
	fi
}

# step_aside takes the running shim off PATH, so that its name finds the real
# program, even through a version manager that searches PATH again.
step_aside() { unlist PATH "${0%/*/*}"; }

# leave gives the tests the environment that they would have had, so that a
# runner which they start reports nothing.
leave() {
	local name
	for name in ${PAWL_HOOKED-}; do unlist "$name" "$kit"; done
	unset PAWL_HOOKED PAWL_REPORTS
}

# begin RUNNER KIND PATH starts the log that the variable log then names.
begin() {
	log=$PAWL_REPORTS/$1.$$.$RANDOM$RANDOM
	printf '%s %s\n' "$2" "$3" >"$log"
}

# note TEXT adds a line of the hook's own to the log.
note() { printf '\n\036%s\n' "$1" >>"$log"; }

# finish STATUS closes the log and exits.
finish() {
	note "exit $1"
	exit "$1"
}

# list_tests OPTION COMMAND... has Rust's test harness add its own list of tests to
# the log, if that holds a whole run. OPTION, if any, goes before each of its arguments.
list_tests() {
	local option=$1 summary
	shift
	summary=$(grep -a '^test result: ' "$log") || return
	[[ $summary != "test result: ok. 0 passed; 0 failed; 0 ignored;"* || $summary == *$'\n'* ]] || return
	note listed
	"$@" $option --list >>"$log" 2>/dev/null
	if [[ $summary =~ \ [1-9][0-9]*\ ignored\; && ! " $* " =~ \ --(include-)?ignored\  ]]; then
		note ignored
		"$@" $option --list $option --ignored >>"$log" 2>/dev/null
	fi
}
