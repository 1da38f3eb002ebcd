package serve

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/runtime/serve/host"
	"github.com/reseed/reseed/runtime/translate"
)

func TestOpenAPIListsEveryRouteAndCode(t *testing.T) {
	served := []string{"GET /healthz", "GET /metrics"}
	for _, r := range abcds(t).routes() {
		served = append(served, r.pattern)
	}
	var described []string
	for path, item := range document().Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	slices.Sort(served)
	if slices.Sort(described); !slices.Equal(served, described) {
		t.Errorf("served %q, described %q", served, described)
	}
	manual := string(must(os.ReadFile("../../docs/http.md")))
	for code := range statuses {
		if !strings.Contains(*document().Components.Responses["Failure"].Value.Description, code) || !strings.Contains(manual, code) {
			t.Errorf("the code %s is not in both openapi.yaml and the manual", code)
		}
	}
}

func TestPredict(t *testing.T) {
	s := abcds(t)
	for name, body := range map[string]string{
		"prompt":            story1,
		"mark and CRLF":     "\uFEFF\r\n" + story1 + "\r\n",
		"labels are unread": `{"steps": [{"text": "` + opening + `", "state": 1.5}, {"text": "` + left + `"}], "answer": 7, "mine": {}}`,
		"start":             `{"start": {"robot": {"facing": "south"}}, "prompt": "the robot TURNS left"}`,
		"observed":          `{"steps": [{"text": "The robot is facing west."}, {"text": "` + left + `", "observed": {"robot": {"facing": "south"}}}]}`,
	} {
		if e := call(t, s, "POST /v1/predict", body).wantFacing(t, "east"); e.Answer == nil || *e.Answer != "The robot is now facing east." {
			t.Errorf("%s: %s", name, e.Body)
		}
	}
	e := call(t, s, "POST /v1/predict", `{"id": 12345678901234567890, "trace": true, `+story1[1:])
	var steps []exchange
	if err := json.Unmarshal(e.Steps, &steps); err != nil || len(steps) != 2 || steps[0].facing() != "south" ||
		!strings.Contains(e.Body.String(), `"id":12345678901234567890`) {
		t.Errorf("trace: %s", e.Body)
	}
}

func TestBatchKeepsOrderAroundBadEpisodes(t *testing.T) {
	body := `{"episodes": [{"prompt": 5, "id": "a"}, ` + story1 + `, {"id": 3, "prompt": "The robot dances."}, [], {"prompt": "` + opening + `"}]}`
	var got []string
	for _, r := range call(t, abcds(t), "POST /v1/predict/batch", body).want(t, 200, "", "").Results {
		got = append(got, fmt.Sprintf("%v %s %v", r.ID, r.ErrorCode, r.facing()))
	}
	want := []string{"a bad_input <nil>", "<nil>  east", "3 outside_language <nil>", "<nil> bad_input <nil>", "<nil>  south"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadRequests(t *testing.T) {
	s := abcds(t)
	session := "/v1/sessions/" + call(t, s, "POST /v1/sessions", "").Session
	for _, c := range []struct {
		route, body string
		status      int
		code, words string
	}{
		{"POST /v1/predict", ``, 400, "bad_input", `"prompt" or "steps"`},
		{"POST /v1/predict", `{"text": "a"}`, 400, "bad_input", `"prompt" or "steps"`},
		{"POST /v1/predict", `{"prompt": "a", "steps": [{"text": "b"}]}`, 400, "bad_input", "not both"},
		{"POST /v1/predict", `{"prompt": `, 400, "bad_input", "broken JSON"},
		{"POST /v1/predict", story1 + story1, 400, "bad_input", "broken JSON"},
		{"POST /v1/predict", `{"prompt": "a", "prompt": "b"}`, 400, "bad_input", "duplicate"},
		{"POST /v1/predict", "{\"prompt\": \"\xff\"}", 400, "bad_input", "UTF-8"},
		{"POST /v1/predict", `[]`, 400, "bad_input", "the body must be an object"},
		{"POST /v1/predict", `{"steps": [{"text": 1}]}`, 400, "bad_input", `"steps/0/text" must be a string`},
		{"POST /v1/predict", `{"prompt": "a", "start": {"robot": {"facing": 1.5}}}`, 400, "bad_input", "real number"},
		{"POST /v1/predict", `{"mine": ` + strings.Repeat("[", 20_000), 400, "bad_input", "depth"},
		{"POST /v1/predict", `{"steps": [` + strings.Repeat("{},", MaxSteps) + `{}]}`, 413, "too_large", "at most"},
		{"POST /v1/predict", `{"model": "abcd", "prompt": "a"}`, 404, "no_model", `did you mean "abcds"`},
		{"POST /v1/predict", `{"prompt": " "}`, 422, "empty", ""},
		{"POST /v1/predict", `{"prompt": "` + opening + ` The robot turns blue."}`, 422, "outside_language", "step 2"},
		{"POST /v1/predict", `{"prompt": "` + strings.Repeat("left ", 9000) + `"}`, 422, "too_long", "limit"},
		{"POST /v1/predict", `{"trace": true, "prompt": "` + strings.Repeat("a. ", MaxTraceSteps+1) + `"}`, 413, "too_large", "trace"},
		{"POST /v1/predict", strings.Repeat(" ", MaxBodyBytes+1), 413, "too_large", "4 MiB"},
		{"POST /v1/predict/batch", `{}`, 400, "bad_input", "episodes"},
		{"POST /v1/predict/batch", `{"episodes": 1}`, 400, "bad_input", "array"},
		{"POST /v1/predict/batch", `{"episodes": [` + strings.Repeat("1,", MaxEpisodes) + `1]}`, 413, "too_large", "1024"},
		{"POST /v1/sessions", `{"stat": {}}`, 400, "bad_input", `unknown key "stat"`},
		{"POST /v1/sessions", `{"state": {"robot": {"facing": "up"}}}`, 422, "bad_state", "north"},
		{"POST /v1/sessions", `{"saved": ""}`, 422, "damaged", "truncated"},
		{"POST " + session + "/observe", `{"prompt": "a"}`, 400, "bad_input", "unknown key"},
		{"POST " + session + "/observe", `{"text": "a", "after_steps": 0.5}`, 400, "bad_input", "an integer"},
		{"POST " + session + "/perceive", `{}`, 400, "bad_input", "state"},
		{"POST " + session + "/try", `{"plan": []}`, 400, "bad_input", "plan"},
		{"POST " + session + "/undo", ``, 409, "conflict", "nothing to undo"},
		{"GET " + session + "?answer=no", ``, 400, "bad_input", "true or false"},
		{"GET /v1/sessions/unknown", ``, 404, "no_session", "expired"},
		{"GET /v1/predict", ``, 405, "wrong_method", "POST"},
		{"GET /v2/predict", ``, 404, "not_found", "openapi"},
	} {
		t.Run(fmt.Sprintf("%.40s", c.body), func(t *testing.T) { call(t, s, c.route, c.body).want(t, c.status, c.code, c.words) })
	}
	chunked := newRequest("POST /v1/predict", strings.Repeat(" ", MaxBodyBytes+1))
	chunked.ContentLength = -1
	send(t, s, chunked).want(t, 413, "too_large", "")
	if live := s.host.Live(); live != 1 || !s.bodies.TryAcquire(bodiesInFlight) {
		t.Errorf("the refusals left something behind; there are %d sessions", live)
	}
}

func TestSeveralModels(t *testing.T) {
	s := newServer(t, Options{}, host.Limits{}, "abcds", "cubes")
	call(t, s, "POST /v1/predict", story1).want(t, 400, "bad_input", `"abcds" "cubes"`)
	var catalogue host.Catalogue
	if err := json.Unmarshal(call(t, s, "GET /v1/models", "").Body.Bytes(), &catalogue); err != nil || len(catalogue.Models) != 2 {
		t.Fatal(catalogue, err)
	}
	for _, model := range catalogue.Models {
		example := model.Examples[0]
		body := toJSON(map[string]any{"model": model.Name, "start": example.Start, "prompt": strings.Join(example.Texts, " ")})
		if e := call(t, s, "POST /v1/predict", body); len(e.State) != len(model.Schema.Entities) || e.Confidence < 0.9 {
			t.Errorf("%s on its own example: %s", model.Name, e.Body)
		}
	}
}

func TestSession(t *testing.T) {
	s := abcds(t)
	begun := call(t, s, "POST /v1/sessions", "").want(t, 201, "", "")
	if len(begun.Session) < 26 || begun.State != nil || begun.Answer != nil {
		t.Errorf("a new session: %s", begun.Body)
	}
	at := "/v1/sessions/" + begun.Session
	call(t, s, "POST "+at+"/observe", `{"text": "`+opening+`"}`).wantFacing(t, "south")
	turn := `{"text": "` + left + `", "after_steps": 1}`
	call(t, s, "POST "+at+"/observe", turn).wantFacing(t, "east")
	call(t, s, "POST "+at+"/observe", turn).want(t, 409, "conflict", "2 steps")
	call(t, s, "POST "+at+"/observe", `{"text": "`+left+` The robot flies."}`).want(t, 422, "outside_language", "step 4")

	trial := call(t, s, "POST "+at+"/try", `{"plan": ["`+left+`", "`+left+`"]}`).wantFacing(t, "west")
	if len(trial.Trace) != 2 || trial.Trace[0].facing() != "north" || !strings.Contains(*trial.Answer, "west") {
		t.Errorf("a plan: %s", trial.Body)
	}
	call(t, s, "POST "+at+"/try", `{"plan": ["`+left+`", "Jump."]}`).want(t, 422, "outside_language", "text 2 of the plan")
	fork := "/v1/sessions/" + call(t, s, "POST "+at+"/fork", "").want(t, 201, "", "").Session
	call(t, s, "POST "+fork+"/perceive", `{"state": {"robot": {"facing": "west"}}}`).wantFacing(t, "west")
	if e := call(t, s, "GET "+at+"?answer=false", "").wantFacing(t, "east"); e.Answer != nil || string(e.Steps) != "2" {
		t.Errorf("after refusals, a plan and a fork: %s", e.Body)
	}

	saved, restarted := call(t, s, "GET "+at+"/saved", "").Body.String(), abcds(t)
	call(t, restarted, "POST /v1/sessions", saved).wantFacing(t, "east")
	call(t, restarted, "POST /v1/sessions", strings.Replace(saved, `steps\":2`, `steps\":3`, 1)).want(t, 422, "damaged", "altered")

	call(t, s, "POST "+at+"/undo", "").wantFacing(t, "south")
	call(t, s, "DELETE "+at, "").want(t, 200, "", "")
	call(t, s, "POST "+at+"/observe", `{"text": "`+opening+`"}`).want(t, 404, "no_session", "")
	call(t, s, "GET "+fork, "").wantFacing(t, "west")
}

func TestTranslate(t *testing.T) {
	s := abcds(t)
	ask := func(route string, world any, partition string) exchange {
		return call(t, s, route, toJSON(map[string]any{"world": world, "partition": partition, "translator": "shortest"}))
	}
	want := toJSON(must(must(maze.Demo("ant-fall", "demo-3")).Shortest()))
	if got := ask("POST /v1/translate", "ant-fall", "demo-3"); string(got.Regions) != want {
		t.Errorf("got %s, want %s", got.Body, want)
	}
	room := map[string]any{"floor": []int{0, 0, 8, 4}, "start": []int{1, 1}, "goal": []int{7, 1}}
	const halves = "\uFEFF4,0,8,4\r\n0,0,4,4"
	if got := ask("POST /v1/translate", room, halves); string(got.Regions) != "[2,1]" {
		t.Errorf("on a map of the client's: %s", got.Body)
	}
	if got := ask("POST /v1/map", room, halves); !strings.Contains(string(got.Regions), `{"number":2,"box":[0,0,4,4],"centre":[2,2]}`) {
		t.Errorf("the drawing: %s", got.Body)
	}
	ask("POST /v1/translate", room, "0,0,4,4\n4,0,eight,4\n").want(t, 400, "bad_input", "partition:2")
	ask("POST /v1/translate", "antmaze", "demo-1").want(t, 400, "bad_input", `did you mean "ant-maze"`)
	call(t, s, "POST /v1/translate", `{"world": "ant-maze", "partition": "demo-1"}`).want(t, 404, "no_model", "grounded")
	call(t, s, "GET /v1/mazes", "").want(t, 200, "", "")

	folder := t.TempDir()
	for name, content := range map[string]string{"regions.csv": "0,0,20,20", "map.json": toJSON(room)} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ask("POST /v1/translate", "ant-maze", filepath.Join(folder, "regions.csv")).want(t, 400, "bad_input", "never its name")
	ask("POST /v1/translate", filepath.Join(folder, "map.json"), halves).want(t, 400, "bad_input", "unknown world")
}

func TestGroundedTranslation(t *testing.T) {
	s := newServer(t, Options{}, host.Limits{}, "maze")
	s.options.Translators = map[string]translate.Translator{"grounded": must(translate.NewGrounded(s.host.Models()[0].Model))}
	ask := func(prompt string) exchange {
		return call(t, s, "POST /v1/translate", toJSON(map[string]string{"world": "ant-fall", "partition": "0,0,12,32\n12,0,24,32", "prompt": prompt}))
	}
	if e := ask("Go east to the end."); string(e.Regions) != "[1,2]" || len(e.Path) != 2 || len(e.Moves) != 1 || strings.Contains(e.Body.String(), "amount") {
		t.Errorf("got %s", e.Body)
	}
	ask("Go north and cross the pit.").want(t, 422, "blocked", "")
	ask("").want(t, 422, "empty", "")
}

func TestMetrics(t *testing.T) {
	s := abcds(t)
	call(t, s, "POST /v1/predict", story1)
	call(t, s, "POST /v1/sessions", "")
	call(t, s, "GET /v1/sessions/secret", "")
	text := call(t, s, "GET /metrics", "").Body.String()
	for _, line := range []string{
		`reseed_requests_total{code="ok",route="POST /v1/predict"} 1`, `reseed_requests_total{code="no_session",route="GET /v1/sessions/{session}"} 1`,
		`reseed_batch_size_sum{model="abcds"} 1`, "reseed_sessions 1", "reseed_requests_in_flight 0", "go_goroutines ",
	} {
		if !strings.Contains(text, "\n"+line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func FuzzRequest(f *testing.F) {
	s := abcds(f)
	routes := s.routes()
	for i := range routes {
		for _, body := range []string{
			story1, `{"episodes": [{"steps": [{"text": "a", "observed": {"robot": {"facing": "east"}}}]}]}`, `{"text": "` + left + `"}`,
			`{"plan": ["` + left + `"]}`, `{"world": "ant-fall", "partition": "0,0,24,32", "translator": "shortest"}`, `{"saved": "{}"}`,
		} {
			f.Add(uint8(i), body)
		}
	}
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		begun := call(t, s, "POST /v1/sessions", `{"state": {"robot": {"facing": "east"}}}`)
		at := "/v1/sessions/" + begun.Session
		w := httptest.NewRecorder()
		s.ServeHTTP(w, newRequest(strings.Replace(routes[int(route)%len(routes)].pattern, "{session}", begun.Session, 1), body))
		if w.Code >= 500 || !json.Valid(w.Body.Bytes()) {
			t.Errorf("got %d %s", w.Code, w.Body)
		}
		if after := call(t, s, "GET "+at, ""); w.Code >= 400 && !reflect.DeepEqual(after.Body, begun.Body) {
			t.Errorf("a failure changed the session to %s", after.Body)
		}
		var made struct{ Session string }
		_ = json.Unmarshal(w.Body.Bytes(), &made)
		_, _ = s.host.End(begun.Session), s.host.End(made.Session)
	})
}
