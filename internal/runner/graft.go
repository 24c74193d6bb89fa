package runner

import (
	"path"
	"slices"

	"pawl/internal/tree"
)

// Graft returns source with its test items replaced by those of tests, which
// is another version of the same Rust file, or nil for none. Doctests stay
// with the source. It fails where the two cannot be parted: in another
// language, and where test-only code inside an ordinary item differs.
func Graft(p tree.Path, source, tests []byte) ([]byte, bool) {
	if path.Ext(string(p)) != ".rs" {
		return nil, false
	}
	stock, wholeStock := rustTests(string(source))
	scions, wholeScion := rustTests(string(tests))
	if wholeStock || wholeScion {
		return tests, wholeStock && (wholeScion || tests == nil)
	}
	stock, innerStock := splitNested(stock)
	scions, innerScions := splitNested(scions)
	if innerScions != nil && !slices.Equal(innerStock, innerScions) || slices.ContainsFunc(slices.Concat(stock, scions), func(i rustItem) bool { return i.open }) {
		return nil, false
	}

	// An item takes the place of its namesake, since macros depend on order.
	waiting := map[string][]int{}
	for i, scion := range scions {
		waiting[scion.name] = append(waiting[scion.name], i)
	}
	var grafted []byte
	from := 0
	for _, item := range stock {
		grafted, from = append(grafted, source[from:item.start]...), item.end()
		if queue := waiting[item.name]; len(queue) > 0 {
			grafted = append(grafted, scions[queue[0]].text...)
			scions[queue[0]].text, waiting[item.name] = "", queue[1:]
		}
	}
	grafted = append(grafted, source[from:]...)
	for _, scion := range scions {
		if scion.text != "" {
			grafted = append(grafted, "\n"+scion.text+"\n"...)
		}
	}
	return grafted, innerScions != nil || !slices.ContainsFunc(innerStock, rustTestAttribute.matches)
}

func splitNested(items []rustItem) (top []rustItem, nested []string) {
	for _, item := range items {
		if item.nested {
			nested = append(nested, item.text)
		} else {
			top = append(top, item)
		}
	}
	return top, nested
}
