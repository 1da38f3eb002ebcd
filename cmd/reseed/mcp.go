package main

import (
	"context"
	"runtime/debug"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/pflag"

	"github.com/reseed/reseed/runtime/mcp"
)

func init() {
	register(command{
		name: "mcp", arguments: "MODEL…", summary: "Offer models as an LLM agent's tools, by the Model Context Protocol on standard input and output",
		examples: []string{"reseed mcp cubes", "reseed mcp abcds my-model --session-idle 1h"},
		bind:     bindMCP,
	})
}

func bindMCP(flags *pflag.FlagSet) action {
	hosting := addHostFlags(flags, 24*time.Hour) // an agent may wait for its user overnight
	return func(ctx context.Context, args []string) error {
		h, closeModels, err := hosting.open(args)
		if err != nil {
			return err
		}
		defer closeModels()
		version := "unknown"
		if build, ok := debug.ReadBuildInfo(); ok {
			version = build.Main.Version
		}
		err = mcp.NewServer(h, version).Run(ctx, &sdk.StdioTransport{MaxLineLength: mcp.MaxMessageBytes})
		if ctx.Err() != nil { // a signal is how a client ends its server
			return nil
		}
		return err
	}
}
