package e2e

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "keep pictures of the playground in this folder")

type browser struct {
	*testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	options := []chromedp.ExecAllocatorOption{chromedp.WSURLReadTimeout(2 * time.Minute), chromedp.UserDataDir(must(os.MkdirTemp(scratch, "profile")))}
	for _, name := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update",
		"disable-sync", "disable-dev-shm-usage", "no-proxy-server", "hide-scrollbars", "force-prefers-reduced-motion",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	options = append(options, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); closeBrowser(); stop() })
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1180, 680, chromedp.EmulateScale(1.5)))
	return b
}

func (b browser) in(t *testing.T) browser { return browser{t, b.ctx} }

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b, chromedp.Do(b.ctx, actions...))
}

// act waits for the page to finish what the actions began.
func (b browser) act(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.do(append(actions, chromedp.WaitReady(chromedp.CSS(`body[aria-busy="false"]`)))...)
}

func (b browser) eval(script string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	check(b, err)
	return value
}

func (b browser) click(selector string) { b.act(chromedp.Click(chromedp.CSS(selector))) }

// enter types only the last key and Enter, since each key takes several messages.
func (b browser) enter(selector, text string) {
	b.eval(fmt.Sprintf("document.querySelector(%q).value = %q", selector, text[:len(text)-1]))
	b.act(chromedp.SendKeys(chromedp.CSS(selector), text[len(text)-1:]+kb.Enter))
}

func (b browser) choose(id, value string) {
	b.eval(fmt.Sprintf("((select) => { select.value = %q; select.dispatchEvent(new Event('change')) })(document.getElementById(%q))", value, id))
	b.act()
}

// shows checks the visible text of an element, or the label of a picture.
func (b browser) shows(selector string, parts ...string) {
	b.Helper()
	wantText(b, b.eval(fmt.Sprintf("((node) => node?.checkVisibility() && (node.innerText ?? node.ariaLabel))(document.querySelector(%q))", selector)), parts...)
}

func (b browser) wantCount(selector string, want int) {
	b.Helper()
	if got := b.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector)); got != fmt.Sprint(want) {
		b.Errorf("there are %s of %s, not %d", got, selector, want)
	}
}

func (b browser) photograph(name string) {
	if *screenshots != "" {
		picture := must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
		check(b, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o666))
	}
}

func TestPlayground(t *testing.T) {
	url := "http://" + serve(t, "abcds", "cubes").Address
	b := openBrowser(t)
	b.act(chromedp.Navigate("http://" + serve(t, ownWorld(), textOnly()).Address))
	t.Run("table", func(t *testing.T) { table(b.in(t)) })
	t.Run("no sessions", func(t *testing.T) { noSessions(b.in(t)) })
	b.act(chromedp.Navigate(url))
	for name, test := range map[string]func(browser){"compass": compass, "stacks": stacks, "maze": mazeRoutes} {
		t.Run(name, func(t *testing.T) { test(b.in(t)) })
	}
	if foreign := b.eval("performance.getEntriesByType('resource').map((entry) => entry.name).filter((name) => !name.startsWith(location.origin))"); foreign != "" {
		t.Errorf("the page loaded %s", foreign)
	}

	t.Run("another page", func(t *testing.T) {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `<!doctype html><body><script>fetch(%q, {method: "POST", mode: "no-cors", body: '{"model": "abcds"}'})
				.finally(() => document.body.ariaBusy = false)</script>`, url+"/v1/sessions")
		}))
		defer other.Close()
		b := b.in(t)
		b.act(chromedp.Navigate(other.URL))
		b.do(chromedp.Navigate(url + "/metrics"))
		b.shows("body", `reseed_requests_total{code="forbidden",route="POST /v1/sessions"} 1`)
	})

	t.Run("token and expiry", func(t *testing.T) {
		const token = "0123456789abcdef"
		t.Setenv("RESEED_TOKEN", token)
		b := b.in(t)
		b.act(chromedp.Navigate("http://" + serve(t, "abcds", "--session-idle", "1ns").Address))
		b.enter("#token", "wrong")
		b.shows("#failure", "not this server's token")
		b.enter("#token", token)
		b.enter("#text", "The robot is facing south.")
		b.shows("#story-error", "expired")
	})
}

func compass(b browser) {
	b.click(`[data-name="abcds"]`)
	b.enter("#text", "The robot is facing south.")
	b.enter("#text", "the robot turns left")
	b.shows("#picture svg", "robot faces east")
	b.shows("#reading", "The robot is now facing east.", "%")
	b.enter("#text", "The robot turns <img src=x>.")
	b.shows("#story-error", "step 3", "img")
	b.photograph("compass")
	b.wantCount("main img", 0)
	b.wantCount("#log li", 2)
	b.click("#undo")
	b.shows("#picture svg", "robot faces south")
	b.enter("#text", "The robot turns right.")
	b.shows("#answer", "west")
	b.click("#perception summary")
	b.eval(`seen.value = '{"robot": {"facing": "north"}}'`)
	b.click("#perceive button")
	b.shows("#picture svg", "robot faces north")
	b.click("#perception summary")
	b.click("#reset")
	b.shows("#picture svg", "no state yet")
}

func stacks(b browser) {
	b.click(`[data-name="cubes"]`)
	b.enter("#text", "A red, a green, a blue, a yellow, and a purple block start in columns one through five respectively.")
	b.enter("#text", "The robot picks up the blue block and places it in column two.")
	b.enter("#text", "Then the robot picks up the yellow block and places it in column five.")
	b.enter("#text", "Then the robot picks up the red block and places it in column two.")
	b.shows("#picture svg", "red in column 2 at level 3", "yellow in column 5 at level 2")
	b.shows("#answer", "three blocks tall")
	b.photograph("playground")
}

func table(b browser) {
	b.click(`[data-name="greenhouse"]`)
	b.click("#suggestions button")
	b.click("#suggestions button")
	b.wantCount("#log li", 2)
	b.shows("#picture table", "basil", "water", "false")
	b.photograph("table")
}

func noSessions(b browser) {
	b.click(`[data-name="text-only"]`)
	b.enter("#text", "The robot is facing south.")
	b.enter("#text", "The robot turns left.")
	b.shows("#answer", "The robot is now facing")
	b.click("#undo")
	b.wantCount("#log li", 1)
}

func mazeRoutes(b browser) {
	b.click(`[data-name="maze routes"]`)
	for _, translator := range strings.Split(b.eval("[...translator.options].map((option) => option.value)"), ",") {
		for _, world := range []string{"ant-fall", "ant-maze"} {
			b.choose("translator", translator)
			b.choose("world", world)
			regions := run(b, root, installed(), "translate", "--world", world, "--partition", "demo-3", "--translator", translator, b.eval("instruction.value"))
			b.shows("#route", strings.Join(strings.Fields(regions), " → "))
			b.shows("#map svg", "14 regions")
			b.photograph(world + "-" + translator)
		}
	}
	file := filepath.Join(b.TempDir(), "regions.csv")
	check(b, os.WriteFile(file, []byte("0,8,20,20\r\n0,0,20,8\r\n"), 0o666))
	b.act(chromedp.SetUploadFiles(chromedp.CSS("#upload"), []string{file}), chromedp.WaitReady(chromedp.CSS(`#map [aria-label$=" 2 regions"]`)))
	b.shows("#route", "2 → 1")
}
