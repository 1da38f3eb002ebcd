package native

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A pip is the command line that starts the user's pip, whose settings for mirrors, proxies and certificates hold.
type pip []string

func findPip(ctx context.Context) (pip, error) {
	for _, p := range []pip{{"pip"}, {"pip3"}, {"python3", "-m", "pip"}} {
		if p.command(ctx, "--version").Run() == nil {
			return p, nil
		}
	}
	return nil, cmp.Or(ctx.Err(), errors.New("found no working pip, pip3 or python3 -m pip: install pip, "+
		"or run `reseed setup --platform "+Platform+" --dir DIR` on another machine and copy the result"))
}

func (p pip) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p[0], slices.Concat(p[1:], args)...)
	// Nothing is installed into Python, so a rule that demands a virtual environment has nothing to protect.
	cmd.Env = append(os.Environ(), "PIP_REQUIRE_VIRTUALENV=0", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	cmd.WaitDelay = time.Second
	return cmd
}

// download fetches w into the new folder dir and returns the file, which has the pinned hash.
func (p pip) download(ctx context.Context, w wheel, dir string) (string, error) {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return "", err
	}
	requirements := filepath.Join(dir, "requirements.txt")
	if err := os.WriteFile(requirements, fmt.Appendf(nil, "%s==%s --hash=sha256:%s\n", w.name, w.version, w.sha256), 0o666); err != nil {
		return "", err
	}
	// The tags pick the one pinned file, whatever Python runs pip. No Python code of it is used.
	output, err := p.command(ctx, "download", "--quiet", "--no-deps", "--only-binary=:all:",
		"--implementation=cp", "--python-version=3.12", "--abi=cp312", "--platform="+w.tag,
		"--dest="+dir, "--requirement="+requirements).CombinedOutput()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fmt.Errorf("pip could not fetch %s %s (%w); check the network, pip's index settings and that pip is recent. pip said:\n%s",
			w.name, w.version, err, bytes.TrimSpace(output))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".whl") })
	if i < 0 {
		return "", fmt.Errorf("pip left no wheel of %s %s", w.name, w.version)
	}
	file := filepath.Join(dir, entries[i].Name())
	sum, err := digestFile(file)
	if err == nil && sum != w.sha256 {
		err = fmt.Errorf("%s has the SHA-256 %s, not the pinned %s; nothing was installed", entries[i].Name(), sum, w.sha256)
	}
	return file, err
}
