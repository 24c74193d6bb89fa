package mcpclient

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"pawl/internal/model"
	"pawl/internal/secret"
	"pawl/internal/text"
)

// Whatever a server lists is either refused, or has a name and a schema that every provider takes.
func FuzzDescribe(f *testing.F) {
	for _, schema := range []string{
		`{"type": "object", "properties": {"paths": {"type": ["array", "null"]}}, "required": ["paths"]}`,
		`{"anyOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"type": "array", "items": [true]}}}`,
		`null`, `false`,
	} {
		f.Add("my.server", "größe", schema)
	}
	provided := regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	f.Fuzz(func(t *testing.T, server, name, schema string) {
		listed := mcp.Tool{Name: name}
		if json.Unmarshal([]byte(schema), &listed.InputSchema) != nil {
			return
		}
		got, err := describe(server, &listed, secret.NewRedactor())
		if !provided.MatchString(got.Name) || len(got.Name) > maxName {
			t.Errorf("the name is %q", got.Name)
		}
		if err != nil {
			return
		}
		top := gjson.ParseBytes(got.Schema)
		if !json.Valid(got.Schema) || top.Get("type").Str != "object" || !top.Get("properties").IsObject() || top.Get("anyOf").Exists() {
			t.Errorf("the schema is %s", got.Schema)
		}
		for key, property := range top.Get("properties").ForEach {
			if !property.IsObject() && !property.IsBool() || property.Get("type").Str == "array" && !property.Get("items").Exists() {
				t.Errorf("the argument %s is %s", key, property.Raw)
			}
		}
	})
}

// Whatever a server replies is inert text, and at most one image that a provider takes.
func FuzzRender(f *testing.F) {
	f.Add(`{"content": [{"type": "text", "text": "\u001b[2Jhi"}, {"type": "resource_link", "name": "n", "uri": "u"}, {"type": "resource"}]}`)
	f.Add(`{"content": [{"type": "image", "data": "R0lGODlh", "mimeType": "text/html"}, {"type": "audio"}], "isError": true}`)
	f.Add(`{"structuredContent": {"a": [1]}}`)
	f.Add(`{"content": [null]}`)
	f.Fuzz(func(t *testing.T, encoded string) {
		var reply mcp.CallToolResult
		if json.Unmarshal([]byte(encoded), &reply) != nil {
			return
		}
		got := render(&reply, model.Call{Name: "s__t", Args: "{}"})
		if got.Failed != reply.IsError || got.Text != text.Plain(got.Text) || got.Image != nil && !strings.HasPrefix(got.Image.MediaType, "image/") {
			t.Errorf("the result is %+v", got)
		}
	})
}

// A message gets through whatever a server prints around it, however that is read.
func FuzzMessages(f *testing.F) {
	const message = `{"jsonrpc": "2.0", "id": 1, "result": {}}` + "\n"
	f.Add("Listening…\r\n{\"level\": \"info\"}\n[1]\n{\"jsonrpc\":")
	f.Fuzz(func(t *testing.T, noise string) {
		output := io.NopCloser(iotest.HalfReader(strings.NewReader(noise + "\n" + message + noise)))
		got, err := io.ReadAll(iotest.OneByteReader(newMessages(output)))
		if err != nil || !strings.Contains(string(got), message) {
			t.Errorf("it passed on %q, %v", got, err)
		}
		for line := range strings.Lines(string(got)) {
			var members map[string]json.RawMessage
			if json.Unmarshal([]byte(line), &members) != nil || members["jsonrpc"] == nil {
				t.Errorf("%q is no message", line)
			}
		}
	})
}
