// Package pretrained holds the bundles that ship with reseed, for runtime.Open.
package pretrained

import (
	"embed"
	"io/fs"
	"path"
)

//go:embed */*.json */*.onnx
var bundles embed.FS

// FS returns a shipped bundle, and whether there is one of that name.
func FS(name string) (fs.FS, bool) {
	if _, err := fs.Stat(bundles, name+"/manifest.json"); err != nil {
		return nil, false
	}
	folder, err := fs.Sub(bundles, name)
	return folder, err == nil
}

// Names lists the shipped bundles.
func Names() []string {
	manifests, _ := fs.Glob(bundles, "*/manifest.json") // the pattern is well formed
	for i, manifest := range manifests {
		manifests[i] = path.Dir(manifest)
	}
	return manifests
}
