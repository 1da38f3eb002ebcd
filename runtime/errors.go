package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/onnxrt"
)

// Errors for errors.Is. Those about one input come wrapped in an *InputError.
var (
	ErrEmpty           = errors.New("there is no text")
	ErrOutsideLanguage = errors.New("the text is outside the model's language")
	ErrTooLong         = errors.New("the text is too long")
	ErrAnswerTooLong   = errors.New("the answer reached its length limit")
	ErrBadState        = errors.New("the state does not suit the model")
	ErrUnsupported     = errors.New("the model cannot do that")
	ErrNotANumber      = errors.New("the network's output is not a number")

	ErrClosed      = onnxrt.ErrClosed
	ErrOutOfMemory = onnxrt.ErrOutOfMemory
	// ErrDamaged and ErrNewer are about a bundle or a saved session.
	ErrDamaged = bundle.ErrDamaged
	ErrNewer   = bundle.ErrNewer
)

var codes = []struct {
	err  error
	code string
}{
	{ErrEmpty, "empty"}, {ErrOutsideLanguage, "outside_language"}, {ErrTooLong, "too_long"}, {envs.ErrTooLong, "too_long"},
	{ErrAnswerTooLong, "answer_too_long"}, {ErrBadState, "bad_state"}, {ErrUnsupported, "unsupported"},
	{ErrNotANumber, "not_a_number"}, {ErrClosed, "closed"}, {ErrOutOfMemory, "out_of_memory"}, {ErrDamaged, "damaged"}, {ErrNewer, "newer"},
	{context.Canceled, "cancelled"}, {context.DeadlineExceeded, "cancelled"},
}

// Code gives an error a short name that programs can rely on.
func Code(err error) string {
	for _, c := range codes {
		if errors.Is(err, c.err) {
			return c.code
		}
	}
	if errors.As(err, new(*envs.LineError)) {
		return "bad_input"
	}
	return "internal"
}

// An InputError says why one input cannot be answered. The model, and a session, are as they were.
type InputError struct {
	// Kind is one of this package's errors.
	Kind error
	// Step counts from 1 through the whole story. It is 0 if no one step is at fault.
	Step   int
	Reason string
}

func (e *InputError) Error() string {
	if e.Step > 0 {
		return fmt.Sprintf("step %d: %s", e.Step, e.Reason)
	}
	return e.Reason
}

func (e *InputError) Unwrap() error { return e.Kind }

func refuse(kind error, step int, format string, args ...any) error {
	return &InputError{kind, step, fmt.Sprintf(format, args...)}
}
