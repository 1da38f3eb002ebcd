package incontext

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/abcds"
	"github.com/reseed/reseed/envs/house"
	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/internal/llm/llmtest"
	"github.com/reseed/reseed/runtime/evaluate"
)

func lines(text string) iter.Seq2[envs.Episode, error] {
	return envs.Read(strings.NewReader(text), "test.jsonl")
}

// stories all have the answer "done".
func stories(prompts ...string) iter.Seq2[envs.Episode, error] {
	text := ""
	for _, prompt := range prompts {
		text += fmt.Sprintf("{\"prompt\": %q, \"answer\": \"done\"}\n", prompt)
	}
	return lines(text)
}

func score(t *testing.T, options llm.Options, examples, problems iter.Seq2[envs.Episode, error]) (*evaluate.Tally, error) {
	t.Helper()
	client, err := llm.New(options)
	if err != nil {
		t.Fatal(err)
	}
	baseline, err := New(client, examples)
	if err != nil {
		return nil, err
	}
	return baseline.Score(t.Context(), problems)
}

// chatOf returns a request's messages after the system's.
func chatOf(r *http.Request) string {
	var body struct {
		Messages []struct{ Role, Content string }
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		return ""
	}
	return fmt.Sprint(body.Messages[1:])
}

func TestRealServer(t *testing.T) {
	options := llm.Options{URL: llmtest.Start(t), Temperature: new(0.0), MaxTokens: 16, Concurrency: 1}
	solved := strings.Repeat(`{"prompt": "The lamp is switched on.", "answer": "The lamp is on."}`+"\n", 4)
	tally, err := score(t, options, lines(solved), lines(`{"prompt": "The lamp is switched on.", "answer": "The lamp is on."}
		{"prompt": "The lamp is switched on.", "answer": "Nobody would say this."}`))
	if err != nil {
		t.Fatal(err)
	}
	if r := tally.Report(); r.Count != 2 || *r.Answer != 0.5 || r.LLM != llmtest.Model || r.State != nil || r.CalibrationError != nil {
		t.Errorf("got %+v with accuracy %v", r, *r.Answer)
	}
}

func TestRepliesMustMatchExactly(t *testing.T) {
	for reply, want := range map[string]float64{"done": 1, " done\n": 1, "Done": 0, "done, I think": 0, "purple monkey": 0, "": 0} {
		url := llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) { llmtest.Reply(w, reply) })
		tally, err := score(t, llm.Options{URL: url}, stories("a"), stories("b", "c"))
		if err != nil || *tally.Report().Answer != want {
			t.Errorf("%q: got %+v, %v; want %v", reply, tally, err, want)
		}
	}
}

func TestChatHasTenExamplesAndNoLabelOfTheProblem(t *testing.T) {
	prompts := make(chan string, 1)
	url := llmtest.Script(t, func(w http.ResponseWriter, r *http.Request) {
		prompts <- chatOf(r)
		llmtest.Reply(w, "")
	})
	problem := `{"steps": [{"text": "One.", "state": {"a": {"b": "secret"}}}, {"text": "Two."}], "answer": "secret"}`
	if _, err := score(t, llm.Options{URL: url}, stories(strings.Fields("a a a a a a a a a a eleventh")...), lines(problem)); err != nil {
		t.Fatal(err)
	}
	if got, want := <-prompts, "["+strings.Repeat("{user a} {assistant done} ", 10)+"{user One. Two.}]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailedRequestsAreNeverScored(t *testing.T) {
	for want, url := range map[error]string{
		llm.ErrDown: "http://127.0.0.1:" + llmtest.FreePort(t),
		llm.ErrSlow: llmtest.Script(t, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}),
		llm.ErrRateLimited: llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }),
		llm.ErrNonsense:    llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }),
	} {
		options := llm.Options{URL: url, Model: "any", Attempts: 1, Concurrency: 2}
		if want == llm.ErrSlow {
			options.Timeout = 50 * time.Millisecond
		}
		if tally, err := score(t, options, stories("a"), stories("b", "c", "d", "e")); tally != nil || !errors.Is(err, want) {
			t.Errorf("got %v, %v; want only the error %q", tally, err, want)
		}
	}
}

func TestAnInterruptedEvaluationAsksOnlyForWhatIsMissing(t *testing.T) {
	var requests atomic.Int32
	url := llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			llmtest.Reply(w, "done")
		}
	})
	options := llm.Options{URL: url, Attempts: 1, Concurrency: 1, Cache: t.TempDir()}
	if _, err := score(t, options, stories("a"), stories("b", "c", "d", "e")); !errors.Is(err, llm.ErrDown) || requests.Load() != 3 {
		t.Fatalf("got %v after %d requests", err, requests.Load())
	}
	tally, err := score(t, options, stories("a"), stories("b", "c", "d", "e"))
	if err != nil || tally.Report().Count != 4 || *tally.Report().Answer != 1 || requests.Load() != 5 {
		t.Errorf("got %+v, %v after %d requests", tally, err, requests.Load())
	}
}

func TestEpisodesThatAnLLMCannotUse(t *testing.T) {
	options := llm.Options{URL: llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) { llmtest.Reply(w, "") })}
	for line, want := range map[string]string{
		`{"prompt": "a"}`: `line 1 has no "answer"`,
		`{"prompt": "a", "answer": "b", "start": {"a": {"b": 1}}}`: "reads only text",
		`{"prompt": 3}`: "test.jsonl:1",
	} {
		_, asExample := score(t, options, lines(line), stories("a"))
		_, asProblem := score(t, options, stories("a"), lines(line))
		if !strings.Contains(fmt.Sprint(asExample), want) || !strings.Contains(fmt.Sprint(asProblem), want) {
			t.Errorf("%s: got %v and %v, want %q", line, asExample, asProblem, want)
		}
	}
	if _, err := score(t, options, lines(""), stories("a")); err == nil {
		t.Error("no examples were accepted")
	}
}

func TestExamplesAreShortAndProblemsEvenlySpread(t *testing.T) {
	lengths := func(episodes iter.Seq2[envs.Episode, error]) (actions []int) {
		for episode, err := range episodes {
			if err != nil {
				t.Fatal(err)
			}
			actions = append(actions, len(episode.Steps)-1)
		}
		return actions
	}
	for _, world := range []envs.World{abcds.World{}, house.World{}} {
		if got := lengths(Examples(world, 1)); len(got) != ExampleCount || slices.Max(got) > 5 {
			t.Errorf("%s: examples have %v actions", world.Name(), got)
		}
		if got := lengths(Problems(world, 2, 1)); !slices.Equal(got, []int{6, 6, 7, 7, 8, 8, 9, 9, 10, 10}) {
			t.Errorf("%s: problems have %v actions", world.Name(), got)
		}
	}
}
