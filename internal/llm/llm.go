// Package llm asks any OpenAI-compatible endpoint for chat completions, and keeps the replies on disk.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// KeyVariable names the environment variable that holds the API key. A local server needs none.
const KeyVariable = "OPENAI_API_KEY"

// The defaults of Options.
const (
	DefaultConcurrency = 4
	DefaultAttempts    = 4
	DefaultTimeout     = 5 * time.Minute
)

// Options configure a Client. Only URL is required.
type Options struct {
	// URL is the API's base, such as http://127.0.0.1:8080/v1. Without a path, /v1 is added.
	URL string
	// Model may be empty if the endpoint serves only one.
	Model string
	// Temperature and MaxTokens are the endpoint's own defaults unless they are set.
	Temperature *float64
	MaxTokens   int

	Concurrency int           // requests in flight
	Attempts    int           // at a request that cannot connect, or gets status 408, 409, 429 or 5xx
	Timeout     time.Duration // of one attempt
	// Cache is the folder of replies. Without it nothing is kept.
	Cache string
}

// A Request is one question.
type Request struct {
	System string
	// Solved are earlier turns of the chat: a question, and the reply that it should get.
	Solved [][2]string
	Prompt string
	// Sample numbers repeated queries, from 0. Each has its own seed and its own entry in the cache.
	Sample int
}

// A Reply is what the model said, right or wrong.
type Reply struct {
	Text   string `json:"text"`
	Cut    bool   `json:"cut,omitempty"` // by the limit on tokens
	Cached bool   `json:"-"`
}

// A Client is safe for concurrent use.
type Client struct {
	options Options
	key     string
	chat    openai.ChatCompletionService
	models  openai.ModelService
	slots   chan struct{}

	naming sync.Mutex
	model  string
}

// New checks the options. It makes no request.
func New(o Options) (*Client, error) {
	base, err := url.Parse(o.URL)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("the LLM's URL must look like http://127.0.0.1:8080/v1")
	case base.User != nil || base.RawQuery != "":
		return nil, fmt.Errorf("the LLM's URL may have no user name or query; put the key in %s", KeyVariable)
	case o.Concurrency < 0 || o.Attempts < 0 || o.Timeout < 0 || o.MaxTokens < 0:
		return nil, errors.New("the LLM's concurrency, attempts, timeout and limit on tokens cannot be negative")
	}
	base.Path = cmp.Or(strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions"), "/v1")
	o.URL = base.String()
	o.Concurrency, o.Attempts = cmp.Or(o.Concurrency, DefaultConcurrency), cmp.Or(o.Attempts, DefaultAttempts)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)

	c := &Client{options: o, model: o.Model, key: strings.TrimSpace(os.Getenv(KeyVariable)), slots: make(chan struct{}, o.Concurrency)}
	// Two services, not openai.NewClient, which would link the whole API.
	settings := []option.RequestOption{option.WithBaseURL(o.URL), option.WithMaxRetries(o.Attempts - 1), option.WithRequestTimeout(o.Timeout)}
	if c.key != "" {
		settings = append(settings, option.WithAPIKey(c.key))
	}
	c.chat, c.models = openai.NewChatCompletionService(settings...), openai.NewModelService(settings...)
	return c, nil
}

// Concurrency is how many calls of Complete it takes to keep the client busy.
func (c *Client) Concurrency() int { return c.options.Concurrency }

// Model returns the model's name, and asks the endpoint for it if the options gave none.
func (c *Client) Model(ctx context.Context) (string, error) {
	c.naming.Lock()
	defer c.naming.Unlock()
	if c.model != "" {
		return c.model, nil
	}
	var response *http.Response
	list, err := c.models.List(ctx, option.WithResponseInto(&response))
	if err != nil {
		return "", c.explain(ctx, err, response)
	}
	if list == nil || len(list.Data) != 1 || list.Data[0].ID == "" {
		return "", c.fail(ErrRejected, "it does not list exactly one model, so name the one to use")
	}
	c.model = list.Data[0].ID
	return c.model, nil
}

// Complete returns the model's reply. An error means that there is no reply, never that it is a wrong one:
// the caller must not score it. A failure of the endpoint is an *Error.
func (c *Client) Complete(ctx context.Context, r Request) (Reply, error) {
	model, err := c.Model(ctx)
	if err != nil {
		return Reply{}, err
	}
	entry := c.entry(model, r)
	if reply, found := entry.load(); found {
		return reply, nil
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return Reply{}, context.Cause(ctx)
	}
	if err := entry.prepare(); err != nil {
		return Reply{}, err
	}
	reply, err := c.ask(ctx, model, r)
	if err != nil {
		return Reply{}, err
	}
	return reply, entry.store(reply)
}

func (c *Client) ask(ctx context.Context, model string, r Request) (Reply, error) {
	params := openai.ChatCompletionNewParams{Model: model, Seed: openai.Int(int64(r.Sample) + 1)}
	if r.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(r.System))
	}
	for _, turn := range r.Solved {
		params.Messages = append(params.Messages, openai.UserMessage(turn[0]), openai.AssistantMessage(turn[1]))
	}
	params.Messages = append(params.Messages, openai.UserMessage(r.Prompt))
	if c.options.Temperature != nil {
		params.Temperature = openai.Float(*c.options.Temperature)
	}
	if c.options.MaxTokens > 0 {
		params.MaxCompletionTokens = openai.Int(int64(c.options.MaxTokens))
	}
	var response *http.Response
	completion, err := c.chat.New(ctx, params, option.WithResponseInto(&response))
	if err != nil {
		return Reply{}, c.explain(ctx, err, response)
	}
	if completion == nil || len(completion.Choices) == 0 || !completion.Choices[0].JSON.Message.Valid() {
		return Reply{}, c.fail(ErrNonsense, "its answer holds no message")
	}
	choice := completion.Choices[0]
	reply := Reply{Text: c.redact(cmp.Or(choice.Message.Content, choice.Message.Refusal)), Cut: choice.FinishReason == "length"}
	if reply.Cut && strings.TrimSpace(reply.Text) == "" {
		return Reply{}, c.fail(ErrRejected, "the model used up its tokens before it began to answer; allow it more")
	}
	return reply, nil
}
