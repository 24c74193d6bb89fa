# Turns the framed output of a Go test binary into what it prints with -v
# (style=verbose) or without (style=quiet). Like the testing package, it holds
# a test's lines back until the test ends, then hands them to its parent.

function hold(test, line) {
	if (test == "")
		print line
	else
		held[test, ++count[test]] = line
}

function parent(test) {
	while (sub(/\/[^\/]*$/, "", test))
		if (test in count)
			return test
	return ""
}

function finish(test, line, shown,    above, indent, i) {
	above = parent(test)
	indent = above == "" ? "" : "    "
	if (shown)
		hold(above, indent line)
	for (i = 1; i <= count[test]; i++) {
		if (shown)
			hold(above, indent held[test, i])
		delete held[test, i]
	}
	delete count[test]
}

{
	at = index($0, "\026")
	printf "%s", substr($0, 1, at - 1)
	if (at)
		$0 = substr($0, at + 1)
	logged = !at && (current in count) && (/^    [^ ]+:[0-9]+: / || logged && /^        /)
}

at && /^=== / {
	if ($2 ~ /^(RUN|CONT|NAME)$/)
		current = $3
	if ($2 == "RUN" && $3 !~ /^Benchmark/)
		count[$3] = 0
	if (style == "verbose" && $2 != "NAME" && $3 !~ /^Benchmark/) {
		announced = $3
		print
	}
	next
}

at && /^ *--- (PASS|FAIL|SKIP): / {
	finish($3, $0, style == "verbose" || $2 == "FAIL:")
	announced = current = ""
	next
}

style == "quiet" && logged { hold(current, $0); next }
style == "quiet" && current ~ /^Benchmark/ && $0 == current { next }

logged && announced != current {
	announced = current
	print "=== NAME  " current
}

{ print }
