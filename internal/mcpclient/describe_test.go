package mcpclient

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/secret"
)

// A provider rejects every request for one bad schema, however deep it lies.
func TestEverySchemaWithinASchemaIsJudged(t *testing.T) {
	var places []string
	for shape, keywords := range map[string]string{
		`%s`:        "items additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames not if then else contentSchema",
		`[%s]`:      "items prefixItems anyOf oneOf allOf",
		`{"a": %s}`: "properties patternProperties dependentSchemas dependencies $defs definitions",
	} {
		for keyword := range strings.FieldsSeq(keywords) {
			places = append(places, fmt.Sprintf(`{"properties": {"x": {%q: %s}}}`, keyword, shape))
		}
	}
	for _, place := range places {
		offer := func(inner string) (string, error) {
			got, err := describe("s", &mcp.Tool{Name: "t", InputSchema: json.RawMessage(fmt.Sprintf(place, inner))}, secret.NewRedactor())
			return string(got.Schema), err
		}
		if got, err := offer(`{"type": "array"}`); err != nil || !strings.Contains(got, "Any value") {
			t.Errorf("in %s an array is not given items: %s, %v", place, got, err)
		}
		if got, err := offer(`{"type": "text"}`); err == nil {
			t.Errorf("an unknown type is offered: %s", got)
		}
		if got, err := offer(`null`); err == nil && strings.Contains(got, "null") {
			t.Errorf("a null is offered: %s", got)
		}
	}
}
