package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/openai/openai-go/v3"
)

// The ways in which an endpoint fails, for errors.Is.
var (
	ErrDown        = errors.New("is down")
	ErrSlow        = errors.New("is too slow")
	ErrRateLimited = errors.New("is limiting the rate of requests")
	ErrRejected    = errors.New("cannot serve the request")
	ErrNonsense    = errors.New("does not answer as an OpenAI-compatible API does")
)

// An Error is a request that got no reply.
type Error struct {
	URL    string
	Kind   error // one of the five above
	Detail string
}

func (e *Error) Error() string { return fmt.Sprintf("the LLM at %s %v: %s", e.URL, e.Kind, e.Detail) }

func (e *Error) Unwrap() error { return e.Kind }

func (c *Client) fail(kind error, format string, args ...any) error {
	return &Error{c.options.URL, kind, c.redact(fmt.Sprintf(format, args...))}
}

// redact removes the key, which some servers quote. A placeholder such as "x" is no secret, and stays.
func (c *Client) redact(text string) string {
	const shortestSecret = 8
	if len(c.key) < shortestSecret {
		return text
	}
	return strings.ReplaceAll(text, c.key, "[key]")
}

// explain words the client's error. The response is nil if none came.
func (c *Client) explain(ctx context.Context, err error, response *http.Response) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		return c.fail(ErrSlow, "no reply within %v; allow more time, or send fewer requests at once", c.options.Timeout)
	case response == nil:
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		return c.fail(ErrDown, "%v", err)
	case response.StatusCode < http.StatusBadRequest && errors.Is(err, io.ErrUnexpectedEOF):
		return c.fail(ErrNonsense, "its answer breaks off")
	case response.StatusCode < http.StatusBadRequest:
		return c.fail(ErrNonsense, "its answer, of type %.60q, is not the JSON expected", response.Header.Get("Content-Type"))
	}
	status := fmt.Sprintf("status %d", response.StatusCode)
	if refusal, ok := errors.AsType[*openai.Error](err); ok && refusal.Message != "" {
		status += fmt.Sprintf(", %.300q", c.redact(refusal.Message))
	}
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests:
		return c.fail(ErrRateLimited, "%s; wait, or send fewer requests at once", status)
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return c.fail(ErrRejected, "%s; check the key in %s", status, KeyVariable)
	case code == http.StatusNotFound:
		return c.fail(ErrRejected, "%s; check the model's name and the URL, which usually ends in /v1", status)
	case code >= http.StatusInternalServerError:
		return c.fail(ErrDown, "%s", status)
	}
	return c.fail(ErrRejected, "%s", status)
}
