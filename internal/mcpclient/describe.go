package mcpclient

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/model"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tool"
	"pawl/internal/tree"
)

const (
	// maxName leaves room, within a provider's 64, for an outside agent's prefix.
	maxName        = 50
	maxDescription = 2000
	maxSchema      = 20_000
	maxImage       = 3 << 20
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
	if schema.Type, schema.Types = "object", nil; schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	encoded, err = json.Marshal(&schema)
	t.Schema = secrets.Bytes(encoded)
	return t, err
}

// mend says of every array what it holds, and reports whether all types are known.
func mend(s *jsonschema.Schema) bool {
	if s == nil {
		return true
	}
	types := append([]string{s.Type}, s.Types...)
	if slices.Contains(types, "array") && s.Items == nil {
		s.Items, s.ItemsArray = &jsonschema.Schema{Description: "Any value"}, nil
	}
	inner := slices.Concat([]*jsonschema.Schema{s.Items, s.AdditionalProperties}, s.AnyOf, s.OneOf, s.AllOf)
	for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
		for _, schema := range named {
			inner = append(inner, schema)
		}
	}
	unknown := func(name string) bool {
		return !slices.Contains([]string{"", "object", "array", "string", "number", "integer", "boolean", "null"}, name)
	}
	return !slices.ContainsFunc(types, unknown) && !slices.ContainsFunc(inner, func(s *jsonschema.Schema) bool { return !mend(s) })
}

// render turns a server's reply into a result, with at most one image.
func render(reply *mcp.CallToolResult, call model.Call) tool.Result {
	result := tool.Result{Failed: reply.IsError}
	var parts []string
	for _, content := range reply.Content {
		part := "[content that pawl cannot show]"
		switch c := content.(type) {
		case *mcp.TextContent:
			part = c.Text
		case *mcp.ResourceLink:
			part = fmt.Sprintf("[resource %s: %s]", c.Name, c.URI)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				part = fmt.Sprintf("[resource %s]\n%s", c.Resource.URI, c.Resource.Text)
			}
		case *mcp.ImageContent:
			kind := http.DetectContentType(c.Data)
			if result.Image == nil && len(c.Data) <= maxImage && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
				part, result.Image = "[an image]", &model.Image{MediaType: kind, Data: c.Data}
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 && reply.StructuredContent != nil {
		encoded, _ := json.Marshal(reply.StructuredContent) // It came as JSON.
		parts = append(parts, string(encoded))
	}
	if result.Text = text.Plain(strings.Join(parts, "\n")); !result.Failed {
		result.Marks = []string{call.Name + " " + tree.Sum([]byte(call.Args)).Short()}
	}
	return result
}
