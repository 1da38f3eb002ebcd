package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/reseed/reseed/internal/atomicfile"
)

// patience is how long the hub may send nothing. A mirror can be silent for minutes while it fills its cache.
var patience = 5 * time.Minute

func download(ctx context.Context, repo, file, path string) error {
	address, err := url.JoinPath(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), repo, "resolve", "main", file)
	if err != nil {
		return fmt.Errorf("HF_ENDPOINT: %w", err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := patience
	watchdog := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the hub sent nothing for %v", limit)) })
	defer watchdog.Stop()

	want, err := describe(ctx, address)
	if err != nil {
		return err
	}
	response, err := request(ctx, http.MethodGet, address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Fetching %s of %s (%.1f MB)\n", file, repo, float64(want.size)/1e6)
	bar := progressbar.NewOptions64(max(want.size, 1), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))), progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	defer bar.Finish()
	progress := observer(func(n int) {
		watchdog.Reset(limit)
		_ = bar.Add(n)
	})
	return atomicfile.Write(path, func(w io.Writer) error {
		n, err := io.Copy(io.MultiWriter(w, want.hash, progress), io.LimitReader(response.Body, want.size+1))
		if err != nil {
			return fmt.Errorf("the download stopped after %d of %d bytes: %w", n, want.size, err)
		}
		if n != want.size {
			return fmt.Errorf("the download does not have the %d bytes that the hub announced", want.size)
		}
		if sum := hex.EncodeToString(want.hash.Sum(nil)); sum != want.sum {
			return fmt.Errorf("the download has the hash %s, but the hub announced %s", sum, want.sum)
		}
		return nil
	})
}

type observer func(bytes int)

func (o observer) Write(p []byte) (int, error) {
	o(len(p))
	return len(p), nil
}

// An expectation is what the hub says of a file: writing its contents to hash must give sum.
type expectation struct {
	size int64
	sum  string
	hash hash.Hash
}

func describe(ctx context.Context, address string) (expectation, error) {
	response, err := request(ctx, http.MethodHead, address)
	if err != nil {
		return expectation{}, err
	}
	response.Body.Close()
	// For a large file the hub redirects to storage, whose own ETag is no hash of the contents.
	etag, size := response.Header.Get("ETag"), response.Header.Get("Content-Length")
	for hop := response; hop != nil; hop = hop.Request.Response {
		etag, size = cmp.Or(hop.Header.Get("X-Linked-Etag"), etag), cmp.Or(hop.Header.Get("X-Linked-Size"), size)
	}
	want := expectation{sum: strings.Trim(strings.TrimPrefix(etag, "W/"), `"`)}
	if want.size, err = strconv.ParseInt(size, 10, 64); err != nil || want.size < 0 {
		return want, errors.New("the hub did not give the file's size")
	}
	switch len(want.sum) {
	case 2 * sha256.Size:
		want.hash = sha256.New()
	case 2 * sha1.Size: // a small file is named as Git names it
		want.hash = sha1.New()
		fmt.Fprintf(want.hash, "blob %d\x00", want.size)
	default:
		return want, fmt.Errorf("the hub did not give the file's hash (its ETag is %q)", etag)
	}
	return want, nil
}

var client = http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization") // the token is for the hub, not for its storage
	}
	return nil
}}

func request(ctx context.Context, method, address string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Accept-Encoding", "identity") // so that Content-Length is the file's size
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	response.Body.Close()
	err = fmt.Errorf("%s answered %s", r.URL.Redacted(), response.Status)
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		err = fmt.Errorf("%w; check the model's name, and HF_TOKEN if it is private or gated", err)
	}
	return nil, err
}
