package host

import (
	"errors"
	"fmt"

	"github.com/reseed/reseed/runtime"
)

// The codes that a host adds to those of runtime.Code.
const (
	BadInput        = "bad_input"
	NoModel         = "no_model"
	NoSession       = "no_session"
	TooManySessions = "too_many_sessions"
	Conflict        = "conflict"
)

// An Error is a failure as a client sees it.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an *Error.
func Errorf(code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Explain gives any error its code.
func Explain(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return &Error{known.Code, err.Error()}
	}
	return &Error{runtime.Code(err), err.Error()}
}
