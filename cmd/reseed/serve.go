package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/runtime/serve"
	"github.com/reseed/reseed/runtime/serve/host"
	"github.com/reseed/reseed/runtime/translate"
)

const tokenVariable = "RESEED_TOKEN"

func init() {
	register(command{
		name: "serve", arguments: "MODEL…", summary: "Serve models over HTTP, with a playground for the browser",
		examples: []string{
			"reseed serve abcds cubes    # then open http://127.0.0.1:8080",
			"reseed serve my-model --listen 127.0.0.1:9000 --max-sessions 64 --session-idle 8h",
			"reseed serve my-model --listen 0.0.0.0:8080 --token-file token.txt",
		},
		bind: bindServe,
	})
}

func bindServe(flags *pflag.FlagSet) action {
	options := serve.Options{Translators: map[string]translate.Translator{"shortest": translate.Shortest{}}}
	address := flags.String("listen", "127.0.0.1:8080", "the `HOST:PORT`; port 0 takes a free one, and any host but loopback needs a token")
	tokenFile := flags.String("token-file", "", "`FILE` with the token that clients must send (default: $"+tokenVariable+", else none)")
	flags.IntVar(&options.InFlight, "max-requests", serve.DefaultInFlight, "refuse requests while `N` are under way")
	flags.DurationVar(&options.Timeout, "timeout", serve.DefaultTimeout, "time for one request")
	mazeModel := flags.String("maze-model", "maze", "the `MODEL` of the grounded translator, or off")
	hosting := addHostFlags(flags, host.DefaultIdle)
	return func(ctx context.Context, args []string) (err error) {
		if options.InFlight < 1 || options.Timeout <= 0 {
			return usagef("--max-requests and --timeout must be above 0")
		}
		if options.Token, err = readToken(*tokenFile); err != nil {
			return err
		}
		if _, err := serve.CheckAddress(*address, options.Token); errors.Is(err, serve.ErrNeedsToken) {
			return usagef("%w; give one with --token-file or $%s", err, tokenVariable)
		} else if err != nil {
			return usagef("--listen: %w", err)
		}
		h, closeModels, err := hosting.open(args)
		if err != nil {
			return err
		}
		defer closeModels()
		if *mazeModel != "off" {
			model, err := hosting.compute.openModel(*mazeModel)
			if err != nil {
				return err
			}
			defer model.Close()
			if options.Translators["grounded"], err = translate.NewGrounded(model); err != nil {
				return fmt.Errorf("%s: %w", *mazeModel, err)
			}
		}
		server, err := serve.New(h, options)
		if err != nil {
			return err
		}
		listener, err := server.Listen(*address)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Serving %s at http://%s\n", strings.Join(h.Names(), ", "), listener.Addr())
		return server.Serve(ctx, listener)
	}
}

func readToken(path string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), nil
	}
	data, err := os.ReadFile(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if err == nil && token == "" {
		err = fmt.Errorf("%s holds no token", path)
	}
	return token, err
}

// hostFlags are shared by the commands that keep sessions for clients.
type hostFlags struct {
	limits  host.Limits
	compute *computeFlags
}

func addHostFlags(flags *pflag.FlagSet, idle time.Duration) *hostFlags {
	f := new(hostFlags)
	flags.IntVar(&f.limits.Sessions, "max-sessions", host.DefaultSessions, "keep at most `N` sessions")
	flags.DurationVar(&f.limits.Idle, "session-idle", idle, "end a session after this long without a call")
	f.compute = addComputeFlags(flags)
	return f
}

// open loads the MODEL arguments. Clients call a bundle by its folder's name.
func (f *hostFlags) open(args []string) (h *host.Host, closeModels func(), err error) {
	if len(args) == 0 {
		return nil, nil, usagef("give at least one MODEL")
	}
	if f.limits.Sessions < 1 || f.limits.Idle <= 0 {
		return nil, nil, usagef("--max-sessions and --session-idle must be above 0")
	}
	if err := f.compute.check(); err != nil {
		return nil, nil, err
	}
	var models []*host.Model
	closeModels = func() {
		for _, model := range models {
			model.Close()
		}
	}
	for _, arg := range args {
		model, err := f.openModel(arg)
		if err != nil {
			closeModels()
			return nil, nil, err
		}
		models = append(models, model)
	}
	if h, err = host.New(models, f.limits); err != nil {
		closeModels()
		return nil, nil, usagef("%w; rename a folder, or link to it under another name", err)
	}
	return h, closeModels, nil
}

func (f *hostFlags) openModel(arg string) (*host.Model, error) {
	folder, err := findModel(arg)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(arg)
	if err != nil {
		return nil, err
	}
	model, err := host.Open(filepath.Base(path), folder, f.compute.runtimeOptions()...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", arg, err)
	}
	return model, nil
}
