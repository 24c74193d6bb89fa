. ./price.sh

count=0 failed=0
expect() {
	count=$((count + 1))
	if [ "$(cents "$2")" = "$3" ]; then
		echo "ok $count - $1"
	else
		echo "not ok $count - $1"
		failed=1
	fi
}

echo "TAP version 13"
echo "1..3"
expect whole 20 2
expect below_half 24 2
expect half 25 3
exit $failed
