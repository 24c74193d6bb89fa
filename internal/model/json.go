package model

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// valid replaces each invalid byte of s as a trip through JSON would.
func valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// quote encodes s as a JSON string.
func quote(s string) string {
	b, _ := json.Marshal(valid(s)) // a string always encodes
	return string(b)
}

// canonical returns the one spelling that raw has both before and after a trip
// through encoding/json, or "" if it is not JSON.
func canonical(raw json.RawMessage) string {
	b, err := json.Marshal(raw)
	if err != nil || len(raw) == 0 {
		return ""
	}
	return string(b)
}

func array(elements []string) string { return "[" + strings.Join(elements, ",") + "]" }

func isObject(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s))
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// replayable returns c's arguments as a JSON object, since servers parse them on replay.
func (c Call) replayable() string {
	if isObject(c.Args) {
		return c.Args
	}
	return `{"invalid_json":` + quote(c.Args) + `}`
}

// members returns the JSON members that declare t, with its schema under the given key.
func (t Tool) members(schemaKey string) string {
	schema := canonical(t.Schema)
	if schema == "" {
		schema = `{"type":"object","properties":{}}`
	}
	return `"name":` + quote(t.Name) + `,"description":` + quote(t.Description) + `,"` + schemaKey + `":` + schema
}

func (i *Image) base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

func (i *Image) dataURL() string { return quote("data:" + i.MediaType + ";base64," + i.base64()) }
