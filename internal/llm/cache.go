package llm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/reseed/reseed/internal/atomicfile"
)

// An entry is the path of one reply's file, or empty if there is no cache. A file for each reply lets
// processes share the folder without a lock.
type entry string

// entry names the file after all that a reply depends on.
func (c *Client) entry(model string, r Request) entry {
	o := c.options
	if o.Cache == "" {
		return ""
	}
	temperature := "default"
	if o.Temperature != nil {
		temperature = fmt.Sprint(*o.Temperature)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s %d %q %q %q %d", o.URL, model, temperature, o.MaxTokens, r.System, r.Solved, r.Prompt, r.Sample))
	return entry(filepath.Join(o.Cache, fmt.Sprintf("%x", sum[:1]), fmt.Sprintf("%x.json", sum[1:])))
}

// load takes a damaged file for a missing one, so that the question is asked again.
func (e entry) load() (Reply, bool) {
	data, err := os.ReadFile(string(e))
	var stored struct {
		Reply *Reply `json:"reply"`
	}
	if err != nil || json.Unmarshal(data, &stored) != nil || stored.Reply == nil {
		return Reply{}, false
	}
	stored.Reply.Cached = true
	return *stored.Reply, true
}

// prepare finds out that the cache cannot be written before a reply has been paid for.
func (e entry) prepare() error {
	if e == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(string(e)), 0o700); err != nil {
		return fmt.Errorf("cannot keep the LLM's replies: %w", err)
	}
	return nil
}

func (e entry) store(reply Reply) error {
	if e == "" {
		return nil
	}
	return atomicfile.Write(string(e), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(map[string]Reply{"reply": reply})
	})
}
