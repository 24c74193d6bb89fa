package tool

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// A portable schema is the part of JSON Schema that every provider takes.
type portable struct {
	Type        string          `json:"type"`
	Properties  json.RawMessage `json:"properties,omitempty"` // in the order in which a model should write them
	Items       json.RawMessage `json:"items,omitempty"`
	Description string          `json:"description,omitempty"`
	Required    []string        `json:"required,omitempty"`
}

// encode returns the portable form of a schema that was derived from a Go type.
func encode(s *jsonschema.Schema) json.RawMessage {
	p := portable{Type: s.Type, Description: s.Description, Required: s.Required}
	if len(s.Types) > 0 {
		p.Type = s.Types[len(s.Types)-1] // The other is "null".
	}
	if s.Items != nil {
		p.Items = encode(s.Items)
	}
	var properties []string
	for _, name := range s.PropertyOrder {
		properties = append(properties, fmt.Sprintf("%q:%s", name, encode(s.Properties[name])))
	}
	if s.Properties != nil {
		p.Properties = fmt.Appendf(nil, "{%s}", strings.Join(properties, ","))
	}
	encoded, _ := json.Marshal(p) // It holds only strings and JSON.
	return encoded
}

// missing names the required fields that value lacks, at any depth. Taken as
// empty, a misnamed "new" would delete what it was meant to replace.
func missing(s *jsonschema.Schema, at string, value gjson.Result) (lacks []string) {
	if s.Items != nil && value.IsArray() {
		for i, item := range value.Array() {
			lacks = append(lacks, missing(s.Items, fmt.Sprintf("%s[%d]", at, i), item)...)
		}
	}
	if !value.IsObject() && at != "" {
		return lacks
	}
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		name, field := strings.TrimPrefix(at+"."+key, "."), value.Get(key)
		if field.Type == gjson.Null && slices.Contains(s.Required, key) {
			lacks = append(lacks, name)
		}
		lacks = append(lacks, missing(s.Properties[key], name, field)...)
	}
	return lacks
}
