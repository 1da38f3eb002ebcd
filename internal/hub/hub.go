// Package hub fetches the files of a model from the Hugging Face hub.
package hub

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reseed/reseed/internal/native"
)

var repoName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// Fetch returns a folder that holds the files of the model's main branch, which the caller must not change. It
// downloads only what is in neither reseed's cache nor Hugging Face's, and shows progress on standard error.
// It honours HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE.
func Fetch(ctx context.Context, repo string, files ...string) (dir string, err error) {
	if !repoName.MatchString(repo) || strings.Contains(repo, "--") {
		return "", fmt.Errorf("%q is not the name of a hub model, such as distilbert/distilgpt2", repo)
	}
	for _, file := range files {
		if !filepath.IsLocal(file) {
			return "", fmt.Errorf("%q is not the name of a file in a model", file)
		}
	}
	cache, err := native.CacheDir()
	if err != nil {
		return "", err
	}
	folder := strings.ReplaceAll(repo, "/", "--")
	dir = filepath.Join(cache, "models", folder)
	needed := missing(dir, files)
	if len(needed) == 0 {
		return dir, nil
	}
	if snapshot, found := standardSnapshot(folder); found && len(missing(snapshot, files)) == 0 {
		return snapshot, nil
	}
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))) {
		return "", fmt.Errorf("HF_HUB_OFFLINE is set, and %s lacks %s of %s", dir, strings.Join(needed, ", "), repo)
	}
	for _, file := range needed {
		if err := download(ctx, repo, file, filepath.Join(dir, file)); err != nil {
			return "", fmt.Errorf("cannot fetch %s of %s: %w", file, repo, err)
		}
	}
	return dir, nil
}

func missing(dir string, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		info, err := os.Stat(filepath.Join(dir, file))
		return err == nil && info.Mode().IsRegular()
	})
}

// standardSnapshot finds the model's main branch in the cache of Hugging Face's own clients.
func standardSnapshot(folder string) (dir string, found bool) {
	home, _ := os.UserHomeDir()
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	hfHome := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(caches, "huggingface"))
	model := filepath.Join(cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(hfHome, "hub")), "models--"+folder)
	commit, err := os.ReadFile(filepath.Join(model, "refs", "main"))
	return filepath.Join(model, "snapshots", strings.TrimSpace(string(commit))), err == nil
}
