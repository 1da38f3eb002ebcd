package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
)

// What can be wrong with something stored.
var (
	ErrDamaged = errors.New("damaged")
	ErrNewer   = errors.New("made by a newer release of reseed")
)

// Digest is the SHA-256 of data, in hexadecimal.
func Digest(data ...[]byte) string {
	hash := sha256.New()
	for _, part := range data {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// A Format names a kind of stored JSON and its newest version.
type Format struct {
	Name    string
	Version int
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"format_version"`
	Digest  string `json:"sha256"`
}

// Seal writes value, which must be a JSON object, with its format, version and a checksum of its content.
func (f Format) Seal(value any) ([]byte, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	digest, err := contentDigest(body)
	if err != nil {
		return nil, err
	}
	head, err := json.Marshal(header{f.Name, f.Version, digest})
	return append(append(head[:len(head)-1], ','), body[1:]...), err
}

// contentDigest ignores spacing and the order of keys, which editors and version control may change.
func contentDigest(data []byte) (string, error) {
	var content map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&content); err != nil {
		return "", err
	}
	for _, key := range []string{"format", "format_version", "sha256"} {
		delete(content, key)
	}
	canonical, err := json.Marshal(content)
	return Digest(canonical), err
}

// errAltered is the one kind of damage that leaves the content readable.
var errAltered = fmt.Errorf("%w: it was altered, and its checksum differs", ErrDamaged)

// Unseal undoes Seal, and returns the checksum. Its errors wrap ErrDamaged or ErrNewer.
func (f Format) Unseal(data []byte, value any) (digest string, err error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var head header
	if err := json.Unmarshal(data, &head); err != nil {
		return "", fmt.Errorf("%w: it is truncated or not JSON: %v", ErrDamaged, err)
	}
	switch {
	case head.Version > f.Version:
		return "", fmt.Errorf("%w: its format is version %d, and this release reads up to %d", ErrNewer, head.Version, f.Version)
	case head.Format != f.Name || head.Version < 1:
		return "", fmt.Errorf("%w: it is not a %s", ErrDamaged, f.Name)
	}
	if err := json.Unmarshal(data, value); err != nil {
		return "", fmt.Errorf("%w: %v", ErrDamaged, err)
	}
	if digest, err = contentDigest(data); err != nil || digest != head.Digest {
		return digest, errAltered
	}
	return digest, nil
}
