package main

import (
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/internal/native"
)

// llmFlags are shared by the commands that ask an LLM.
type llmFlags struct {
	llm.Options
	flags       *pflag.FlagSet
	temperature float64
}

func addLLMFlags(flags *pflag.FlagSet) *llmFlags {
	l := &llmFlags{flags: flags}
	flags.StringVar(&l.URL, "llm", "", "`URL` of an OpenAI-compatible API; its key is read from $"+llm.KeyVariable)
	flags.StringVar(&l.Model, "llm-model", "", "the LLM's `NAME` (default: the only one that the endpoint has)")
	flags.Float64Var(&l.temperature, "llm-temperature", 0, "sampling temperature (default: the endpoint's)")
	flags.IntVar(&l.MaxTokens, "llm-tokens", 0, "at most `N` tokens in a reply (default: the endpoint's limit)")
	flags.IntVar(&l.Concurrency, "llm-concurrency", llm.DefaultConcurrency, "requests in flight")
	flags.DurationVar(&l.Timeout, "llm-timeout", llm.DefaultTimeout, "time for one request")
	flags.StringVar(&l.Cache, "llm-cache", "", "`FOLDER` that keeps the replies, or off (default: llm in the user's cache)")
	return l
}

func (l *llmFlags) options() (llm.Options, error) {
	o := l.Options
	if l.flags.Changed("llm-temperature") {
		o.Temperature = &l.temperature
	}
	switch o.Cache {
	case "off":
		o.Cache = ""
	case "":
		cache, err := native.CacheDir()
		o.Cache = filepath.Join(cache, "llm")
		return o, err
	}
	return o, nil
}
