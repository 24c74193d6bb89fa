# cents MILLS prints an amount in tenths of a cent as whole cents.
cents() {
	echo $(($1 / 10))
}
