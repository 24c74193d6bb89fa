package tomlfile

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Refusals give the reason against keys that a writer may well expect, and
// that would otherwise be reported as unknown.
type Refusals map[Key]string

// Fit lists every key and value of document that the struct behind into has no
// place for. document is what TOML or JSON decodes to without a type.
func Fit(document, into any, refused Refusals) Problems {
	f := fitting{refused: refused}
	f.value("", document, reflect.TypeOf(into))
	return f.Problems
}

type fitting struct {
	Problems
	refused Refusals
}

// The kinds of value, as their writer knows them.
const (
	aString  = "a string in quotes"
	aBool    = "true or false"
	anInt    = "a whole number"
	aNumber  = "a number"
	aList    = "a list"
	aTable   = "a table"
	aDate    = "a date or time"
	anAbsent = "null"
)

func (f *fitting) value(key Key, value any, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	got, want := kindOf(reflect.ValueOf(value).Kind()), kindOf(t.Kind())
	if parser, ok := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.New(t)); ok {
		// A bare number is parsed too, so that the error can name the unit it lacks.
		if want = aString; got == aString || got == anInt {
			f.Check(key, parser.UnmarshalText(fmt.Append(nil, value)))
			return
		}
	}
	if _, table := value.(map[string]any); got == aTable && !table {
		got = aDate
	}
	if got != want && got != anAbsent && (got != anInt || want != aNumber) {
		if want == aList && t.Elem().Kind() == reflect.Struct && got == aTable {
			want = fmt.Sprintf("a list of tables ([[%s]] in TOML)", key)
		}
		f.Addf(key, "must be %s, not %s", want, got)
		return
	}
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			f.value(key.Index(i), element, t.Elem())
		}
	case map[string]any:
		f.table(key, value, t)
	}
}

func (f *fitting) table(key Key, table map[string]any, t reflect.Type) {
	fields := fieldsOf(t)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		at := key.Field(name)
		switch {
		case f.refused[at] != "":
			f.Addf(at, "%s", f.refused[at])
		case t.Kind() == reflect.Map:
			f.value(at, table[name], t.Elem())
		case fields[name] != nil:
			f.value(at, table[name], fields[name])
		default:
			f.Addf(at, "unknown key; %s", Suggest(name, slices.Sorted(maps.Keys(fields))))
		}
	}
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

func kindOf(kind reflect.Kind) string {
	switch kind {
	case reflect.Invalid:
		return anAbsent
	case reflect.String:
		return aString
	case reflect.Bool:
		return aBool
	case reflect.Int, reflect.Int64:
		return anInt
	case reflect.Float64:
		return aNumber
	case reflect.Slice:
		return aList
	default:
		return aTable
	}
}
