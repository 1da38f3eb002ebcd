package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
)

func TestPythonClient(t *testing.T) {
	const token = "0123456789abcdef"
	file := filepath.Join(t.TempDir(), "token.txt")
	check(t, os.WriteFile(file, []byte("\uFEFF"+token+"\r\n"), 0o600))
	client := []string{python(), "examples/python/http_client.py", "http://" + serve(t, "abcds", "--token-file", file).Address}
	wantText(t, run(t, root, append([]string{"env", "RESEED_TOKEN=" + token}, client...)...),
		"one story: The robot is now facing east.", "takes off. refused: step 3", "if it turned around: The robot is now facing west.", "as it is: The robot is now facing east.")
	if _, err := output(root, "", client...); err == nil || !strings.Contains(err.Error(), "Bearer") {
		t.Errorf("without the token: %v", err)
	}
}

// prompts turns episodes into plain text, one a line.
func prompts(episodes string, count int) (lines []string) {
	for episode, err := range envs.Read(strings.NewReader(episodes), "episodes") {
		var texts []string
		for _, step := range must(episode, err).Steps {
			texts = append(texts, step.Text)
		}
		lines = append(lines, strings.Join(texts, " "))
	}
	lines[0] = strings.ToUpper(strings.TrimSuffix(lines[0], "."))
	return lines[:count]
}

func TestPythonRunsBundlesAsReseedDoes(t *testing.T) {
	const count = 12
	generated := func(world string) string {
		return run(t, root, installed(), "generate", world, "--count", "12", "--actions", "1-4")
	}
	for bundle, episodes := range map[string]string{
		"models/pretrained/cubes": generated("cubes"), twoPass(): generated("abcds"), textOnly(): generated("abcds"), ownWorld(): greenhouseLog(),
	} {
		t.Run(filepath.Base(bundle), func(t *testing.T) {
			results := func(command ...string) (all []runtime.Result) {
				out, err := output(root, strings.Join(prompts(episodes, count), "\n"), command...)
				check(t, err)
				check(t, json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(out), "\n", ",")+"]"), &all))
				if len(all) != count {
					t.Fatalf("%s gave %d results", command[0], len(all))
				}
				return all
			}
			theirs := results(python(), "examples/python/run_bundle.py", bundle)
			for i, want := range results(installed(), "predict", bundle, "--json") {
				got := theirs[i]
				if got.Answer != want.Answer || !reflect.DeepEqual(got.State, want.State) || want.Doubts == nil && math.Abs(got.Confidence-want.Confidence) > 1e-3 {
					t.Errorf("story %d: Python has %+v, and reseed %+v", i+1, got, want)
				}
			}
		})
	}
}
