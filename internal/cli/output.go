package cli

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"pawl/internal/event"
	"pawl/internal/text"
)

// emit prints one line of JSON, which may be bound for a terminal.
func emit[T any](a *app, value T) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := a.out.Write(text.InertJSON(line.Bytes()))
	return err
}

// listing prints items, unless getting them failed: as JSON, or in a table.
func listing[T any](a *app, items []T, err error, header string, row func(T) []string) error {
	switch {
	case err != nil:
		return err
	case a.json:
		for _, item := range items {
			if err := emit(a, item); err != nil {
				return err
			}
		}
	case len(items) == 0:
		a.err.Linef("None.")
	default:
		table := [][]string{strings.Fields(header)}
		for _, item := range items {
			table = append(table, row(item))
		}
		a.out.Table(table)
	}
	return nil
}

func number[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func (a *app) printID(id event.ID) error {
	if a.json {
		return emit(a, struct {
			ID event.ID `json:"id"`
		}{id})
	}
	if id != 0 {
		a.out.Linef("%d", id)
	}
	return nil
}
