package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestSIGTERMFinishesARequestUnderWay(t *testing.T) {
	server, body := serve(t, "abcds"), `{"prompt": "`+story+`"}`
	conn := must(net.Dial("tcp", server.Address))
	defer conn.Close()
	fmt.Fprintf(conn, "POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body))
	replies := bufio.NewReader(conn)
	wantText(t, must(http.ReadResponse(replies, nil)).Status, "Continue")

	stopped := make(chan error)
	go func() { stopped <- server.Stop() }()
	for {
		another, err := net.Dial("tcp", server.Address)
		if err != nil {
			break
		}
		another.Close()
		time.Sleep(5 * time.Millisecond)
	}
	fmt.Fprint(conn, body)
	wantText(t, string(must(io.ReadAll(must(http.ReadResponse(replies, nil)).Body))), "now facing east")
	check(t, <-stopped)
}

func TestWrongCalls(t *testing.T) {
	for args, words := range map[string]string{
		// The model does not exist, so nothing could listen even if the address were let through.
		"serve no-such-model --listen 0.0.0.0:0": "needs a token",
		"serve no-such-model --listen 8080":      "HOST:PORT",
		"serve":                                  "at least one MODEL",
		"mcp abcds abcds":                        "two models",
		"mcp abcds --max-sessions 0":             "above 0",
	} {
		_, err := output(t.TempDir(), "", append([]string{installed()}, strings.Fields(args)...)...)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v; want status 2 and %q", args, err, words)
		}
	}
}

func TestMCPOverStandardStreams(t *testing.T) {
	transport := &sdk.CommandTransport{Command: exec.Command(installed(), "mcp", "abcds", twoPass())}
	agent := must(sdk.NewClient(&sdk.Implementation{Name: "agent"}, nil).Connect(t.Context(), transport, nil))
	use := func(tool string, arguments map[string]any) map[string]any {
		result := must(agent.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments}))
		if result.IsError {
			t.Fatalf("%s: %v", tool, result.Content[0])
		}
		return result.StructuredContent.(map[string]any)
	}
	for model, answer := range map[string]string{"abcds": "now facing east", "two-pass": "now facing"} {
		session := use("start", map[string]any{"model": model})["session"]
		wantText(t, fmt.Sprint(use("observe", map[string]any{"session": session, "text": story})["answer"]), answer)
	}
	check(t, agent.Close()) // the server exits with 0 when its input ends
}

func TestSoakProgram(t *testing.T) {
	wantText(t, run(t, root, "go", "run", "./internal/e2e/soak", "--reseed", installed(), "--stories", "256", "--rounds", "1", "--turn", "100ms", "--duration", "1s"),
		"HTTP keeps", " 0 wrong, 0 dropped")
}
