package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/acp"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/mcp"
)

// inMode returns the order of one mode, from flags that stand for all.
func inMode(o engine.Order, mode delivery.Mode) engine.Order {
	switch o.Mode = mode; mode {
	case delivery.Verify:
		o.Task, o.Confirm = engine.VerifyTask, false
	case delivery.Inspect:
		o.Task, o.Confirm = engine.ReviewTask, false
	case delivery.Exec:
		o.Base, o.Confirm = "", false
	default:
		o.Base = ""
	}
	return o
}

// onOrder completes a command whose flags are the terms of runs that another program starts.
func (a *app) onOrder(f *orderFlags, cmd *cobra.Command, do func(*cobra.Command, *engine.Engine, engine.Order) error) *cobra.Command {
	f.addChecks(cmd)
	f.addModels(cmd)
	f.addBase(cmd)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		order, err := f.order(a, cmd, nil)
		if err != nil {
			return err
		}
		e, _, err := a.open()
		if err != nil {
			return err
		}
		outliveReader()
		return do(cmd, e, order)
	}
	return cmd
}

func (a *app) mcpServer() *cobra.Command {
	return a.onOrder(&orderFlags{}, &cobra.Command{
		Use:   "mcp",
		Short: "Let another agent verify and deliver, as an MCP server on stdio",
		Long: "Its tools are verify, deliver, result and cancel. The workspace and these flags hold for every run, and the caller\n" +
			"cannot change them, approve, waive or answer.",
		Example: "  claude mcp add pawl -- pawl mcp --max-cost 5",
	}, func(cmd *cobra.Command, e *engine.Engine, o engine.Order) error {
		server := &mcp.Server{Engine: e, Version: Version(), Verify: inMode(o, delivery.Verify), Deliver: inMode(o, delivery.Deliver)}
		return server.Serve(cmd.Context(), a.stdin, a.out)
	})
}

func (a *app) acpAgent() *cobra.Command {
	f := &orderFlags{}
	cmd := a.onOrder(f, &cobra.Command{
		Use:     "acp",
		Short:   "Be an editor's agent, over the Agent Client Protocol on stdio",
		Long:    "A prompt starts a delivery in the session's folder. /review, /verify, /exec and /resume do as the commands do.",
		Example: "  pawl acp --max-cost 5",
	}, func(cmd *cobra.Command, e *engine.Engine, o engine.Order) error {
		orders := map[delivery.Mode]engine.Order{}
		for _, mode := range []delivery.Mode{delivery.Deliver, delivery.Inspect, delivery.Verify, delivery.Exec} {
			orders[mode] = inMode(o, mode)
		}
		acp.Serve(cmd.Context(), e, orders, Version(), a.stdin, a.out)
		return cmd.Context().Err()
	})
	cmd.Flags().BoolVar(&f.request.Confirm, "confirm", true, "ask for approval of each brief before any work starts")
	return cmd
}
