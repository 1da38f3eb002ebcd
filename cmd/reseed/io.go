package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
)

// openInput opens a FILE argument, and gives it a name for messages.
func openInput(path string) (input io.ReadCloser, name string, err error) {
	if path == "-" {
		return io.NopCloser(os.Stdin), "standard input", nil
	}
	input, err = os.Open(path)
	return input, path, err
}

// atLine says where in a file an input that failed came from, unless the error does so already.
func atLine(err error, file string, line int) error {
	if errors.As(err, new(*envs.LineError)) {
		return err
	}
	return &envs.LineError{File: file, Line: line, Err: err}
}

func newJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second)).Round(time.Second)
}

// percent never rounds an imperfect share up to 100%.
func percent(share float64) string {
	if share < 1 && share > 0.9999 {
		return "over 99.99%"
	}
	return fmt.Sprintf("%.2f%%", 100*share)
}

func describeAccuracy(a bundle.Accuracy) string {
	var parts []string
	for i, share := range []*float64{a.Steps, a.Stories, a.Answers} {
		if share != nil {
			parts = append(parts, []string{"steps", "whole episodes", "answers"}[i]+" "+percent(*share))
		}
	}
	return strings.Join(parts, ", ")
}

// printable keeps control characters in users' text from acting on a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
