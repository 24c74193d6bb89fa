package cockpit

import (
	"fmt"
	"slices"

	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// longestLine is how many bytes are shown of one line of a diff.
const longestLine = 4000

// diffDocument has a block for each file's heading, and for each of its lines.
func diffDocument(diff digest.Diff, width int) document {
	if len(diff) == 0 {
		return documentOf(aside("The run has changed no source file.", width))
	}
	headings, blocks := make([]int, len(diff)), 0
	for i, f := range diff {
		headings[i], blocks = blocks, blocks+1+len(f.Lines)
	}
	return document{
		blocks: blocks,
		starts: func(block int) bool { _, is := slices.BinarySearch(headings, block); return is },
		block: func(block int) []line {
			i, isHeading := slices.BinarySearch(headings, block)
			if isHeading {
				return fileHeading(diff, i, width)
			}
			return diffLine(diff[i-1].Lines[block-headings[i-1]-1], width)
		},
	}
}

func fileHeading(diff digest.Diff, i, width int) (rows []line) {
	f := diff[i]
	if i > 0 {
		rows = append(rows, nil)
	}
	if f.Test && (i == 0 || !diff[i-1].Test) {
		rows = append(rows, line{yellow.of("! Tests and check configuration: these decide what passing means.")})
	}
	rows = append(rows, spread(line{bold.of(string(f.Path))}, line{faint.of(f.Verb), green.of(fmt.Sprint(" +", f.Added)), red.of(fmt.Sprint(" −", f.Removed))}, width))
	for _, each := range f.Findings {
		rows = append(rows, finding(each, "", width)...)
	}
	return rows
}

func diffLine(l digest.Line, width int) []line {
	tone, number := plain, l.New
	switch l.Kind {
	case digest.Hunk, digest.Remark:
		return hang(line{plain.of("      ")}, faint, l.Text, width)
	case digest.Added:
		tone = green
	case digest.Removed:
		tone, number = red, l.Old
	}
	sign := tone.of(string(l.Kind) + " ")
	rows := flow(line{faint.of(fmt.Sprintf("%5d ", number)), sign}, line{faint.of("    ↪ "), sign}, tone, text.Clip(l.Text, longestLine), width, wrapCode)
	for _, f := range l.Findings {
		rows = append(rows, finding(f, "      ", width)...)
	}
	return rows
}
