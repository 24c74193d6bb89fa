// Package tool holds what a model can call.
//
// No tool checks a permission: each acts through its role's cage, and passes on
// what the kernel said. A tool's error is pawl's own and stops the run. What a
// model got wrong is a failed Result, which says what to do next.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"pawl/internal/model"
	"pawl/internal/text"
)

// MaxResult is the length in bytes of the longest result.
const MaxResult = 32_000

// A Tool is offered to a model, and runs its calls.
type Tool struct {
	model.Tool
	Run func(context.Context, model.Call) (Result, error)
}

// A Result answers one call.
type Result struct {
	Text   string
	Image  *model.Image
	Failed bool // the call was wrong or refused; a command that exits 1 is neither
	// Changed means that the source is in a new state.
	Changed bool
	// Marks name what the call has shown. One not seen before is progress.
	Marks []string
	// Done ends the role.
	Done bool
}

// Refusef returns a failed result.
func Refusef(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...), Failed: true}
}

// New returns a tool whose arguments are the fields of Args. Those without
// omitempty are required, and unknown ones are passed over.
func New[Args any](name, description string, run func(context.Context, Args) (Result, error)) Tool {
	return NewRaw[Args](name, description, func(ctx context.Context, call model.Call) (Result, error) {
		var args Args
		if err := json.Unmarshal([]byte(call.Args), &args); err != nil {
			return Refusef("%s Call %s again.", explain(err), name), nil
		}
		return run(ctx, args)
	})
}

// NewRaw is New for a tool that reads its arguments itself.
func NewRaw[Args any](name, description string, run func(context.Context, model.Call) (Result, error)) Tool {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(err) // Args is not JSON.
	}
	return Tool{model.Tool{Name: name, Description: description, Schema: encode(schema)}, func(ctx context.Context, call model.Call) (Result, error) {
		if err := json.Unmarshal([]byte(call.Args), new(struct{})); err != nil {
			return Refusef("%s Call %s again.", explain(err), name), nil
		}
		if lacks := missing(schema, "", gjson.Parse(call.Args)); len(lacks) > 0 {
			return Refusef("Missing: %s. Call %s again with every required argument.", text.Line(strings.Join(lacks, ", "), 400), name), nil
		}
		return run(ctx, call)
	}}
}

func explain(err error) string {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return fmt.Sprintf("The arguments are not valid JSON: %v.", err)
	case wrong.Field == "":
		return "The arguments must be one JSON object."
	default:
		return fmt.Sprintf("The argument %s cannot be a JSON %s: see the schema.", wrong.Field, wrong.Value)
	}
}
