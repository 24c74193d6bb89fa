package mcpclient

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/model"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const (
	// maxName leaves room, within a provider's 64, for an outside agent's prefix.
	maxName        = 50
	maxDescription = 2000
	maxSchema      = 20_000
)

// legal spells a name in the letters that every provider takes.
func legal(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// toolName returns SERVER__TOOL. If that is illegal, too long or ambiguous, it
// ends in a hash of both, so no name depends on which others there are.
func toolName(server, name string) string {
	whole := server + "__" + name
	plain := legal(whole)
	if plain[0] == '-' || '0' <= plain[0] && plain[0] <= '9' {
		plain = "_" + plain
	}
	if plain == whole && len(whole) <= maxName && strings.Index(whole, "__") == len(server) {
		return whole
	}
	hash := "_" + tree.Sum([]byte(server+"\x00"+name)).Short()
	return plain[:min(len(plain), maxName-len(hash))] + hash
}

// describe returns a tool as every provider takes it: they reject a whole
// request for one schema. The name is set even with an error.
func describe(server string, listed *mcp.Tool, secrets *secret.Redactor) (model.Tool, error) {
	t := model.Tool{Name: toolName(server, listed.Name), Description: text.Clip(secrets.String(text.Visible(listed.Description)), maxDescription)}
	encoded, err := json.Marshal(listed.InputSchema)
	if err != nil || len(encoded) > maxSchema {
		return t, fmt.Errorf("its schema is over %s", text.Bytes(maxSchema))
	}
	var schema jsonschema.Schema
	if json.Unmarshal(encoded, &schema) != nil || schema.Type != "object" && schema.Type != "" || !mend(&schema) {
		return t, errors.New("its schema is not a JSON Schema of an object")
	}
	for key := range schema.Properties {
		if plain := strings.ReplaceAll(key, ".", "_"); key == "" || len(key) > 64 || legal(plain) != plain {
			return t, fmt.Errorf("providers refuse an argument called %.70q", key)
		}
	}
	// The server still checks what these said.
	schema.Schema, schema.AnyOf, schema.OneOf, schema.AllOf, schema.Not, schema.Enum = "", nil, nil, nil, nil, nil
	schema.Type, schema.Types = "object", nil
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	encoded, err = json.Marshal(&schema)
	t.Schema = secrets.Bytes(encoded)
	return t, err
}

// mend says of every array what it holds, and reports whether s and all within
// it are schemas of known types.
func mend(s *jsonschema.Schema) bool {
	if s == nil { // It was null.
		return false
	}
	types := append([]string{s.Type}, s.Types...)
	if slices.Contains(types, "array") && s.Items == nil {
		s.Items, s.ItemsArray = &jsonschema.Schema{Description: "Any value"}, nil
	}
	unknown := func(name string) bool {
		return !slices.Contains([]string{"", "object", "array", "string", "number", "integer", "boolean", "null"}, name)
	}
	return !slices.ContainsFunc(types, unknown) && !slices.ContainsFunc(subschemas(s), func(s *jsonschema.Schema) bool { return !mend(s) })
}

// subschemas returns those directly within s, with nil for a null in a list or a table.
func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	single := slices.DeleteFunc([]*jsonschema.Schema{
		s.Items, s.AdditionalItems, s.UnevaluatedItems, s.Contains, s.AdditionalProperties, s.UnevaluatedProperties, s.PropertyNames,
		s.Not, s.If, s.Then, s.Else, s.ContentSchema,
	}, func(s *jsonschema.Schema) bool { return s == nil })
	all := slices.Concat(single, s.ItemsArray, s.PrefixItems, s.AnyOf, s.OneOf, s.AllOf)
	for _, table := range []map[string]*jsonschema.Schema{s.Properties, s.PatternProperties, s.DependentSchemas, s.DependencySchemas, s.Defs, s.Definitions} {
		all = slices.AppendSeq(all, maps.Values(table))
	}
	return all
}
