package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/reseed/reseed/runtime"
)

// converse is predict at a terminal: each line is the next step of one story.
func (p printer) converse(ctx context.Context, model *runtime.Model) error {
	session, err := model.NewSession()
	if errors.Is(err, runtime.ErrUnsupported) {
		fmt.Fprintln(os.Stderr, "Type a whole story on each line. Ctrl+D ends.")
	} else if err != nil {
		return err
	} else {
		fmt.Fprintln(os.Stderr, `Type one step a line. Also: /undo, /reset, /state {"entity": {"field": "value"}}. Ctrl+D ends.`)
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "> ")
	for ctx.Err() == nil {
		line, err := readLine(editor)
		switch line = strings.TrimSpace(line); {
		case errors.Is(err, io.EOF):
			fmt.Fprintln(os.Stderr)
			return nil
		case err != nil:
			return err
		case line == "":
		case session == nil:
			err = p.predictText(ctx, model, line)
		case line == "/reset":
			session, err = model.NewSession()
		default:
			err = p.reply(ctx, session, line)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "error:", printable(err.Error()))
		}
	}
	return nil
}

func readLine(editor *term.Terminal) (string, error) {
	input := int(os.Stdin.Fd())
	mode, err := term.MakeRaw(input)
	if err != nil {
		return "", err
	}
	line, err := editor.ReadLine()
	return line, cmp.Or(err, term.Restore(input, mode))
}

func (p printer) reply(ctx context.Context, session *runtime.Session, line string) (err error) {
	var result runtime.Result
	switch command, argument, _ := strings.Cut(line, " "); command {
	case "/undo":
		if !session.Undo() {
			return errors.New("there is nothing to undo")
		}
		result.Step = session.Current()
	case "/state":
		if err = result.State.UnmarshalJSON([]byte(argument)); err == nil {
			result.Step, err = session.Perceive(result.State)
		}
	default:
		result.Step, err = session.Observe(ctx, line)
	}
	if err != nil || result.State == nil {
		return err
	}
	if p.answers {
		result.Answer, err = session.Answer(ctx)
	}
	return cmp.Or(p.print(os.Stdout, runtime.Outcome{Result: result}), err)
}
