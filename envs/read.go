package envs

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLong is the cause of the error for an episode of more than MaxLineBytes.
var ErrTooLong = fmt.Errorf("the episode is too long: the limit is %d MiB", MaxLineBytes>>20)

const (
	blanks     = " \t\r\n"
	bufferSize = 64 << 10
)

var newline = []byte{'\n'}

// Read streams the episodes of r: JSON Lines, one JSON array, or indented objects one after another.
// Errors call the input name. The sequence can be used once, and waits for no input beyond the episode it yields.
//
// A bad episode comes with a *LineError and has only its Line and, if that can be read, its ID; reading goes on.
// Any other error ends the sequence.
func Read(r io.Reader, name string) iter.Seq2[Episode, error] { return read(r, name, true) }

// ReadPrompts is Read for input that is only to be answered. It skips the labels "state" and "answer" unread,
// and takes input that begins with neither { nor [ as plain text, one prompt a line.
func ReadPrompts(r io.Reader, name string) iter.Seq2[Episode, error] { return read(r, name, false) }

func read(r io.Reader, name string, labels bool) iter.Seq2[Episode, error] {
	return func(yield func(Episode, error) bool) {
		text := transform.NewReader(bufio.NewReaderSize(r, bufferSize), unicode.BOMOverride(transform.Nop))
		in := &input{reader: bufio.NewReaderSize(text, bufferSize), line: 1}
		parse := newEpisodeParser(labels).parse
		emit := func(line int, data []byte, err error) bool {
			var episode Episode
			if err == nil {
				episode, err = parse(data)
			}
			if episode.Line = line; err != nil {
				err = &LineError{File: name, Line: line, Err: err}
			}
			return yield(episode, err)
		}

		first, err := in.skipBlanks()
		switch {
		case err != nil:
		case first == '[' || first == '{' && in.indented():
			err = in.values(first == '[', emit)
		default:
			if first != '{' && !labels {
				parse = parsePlainText
			}
			err = in.lines(emit)
		}
		if err != nil && err != io.EOF {
			yield(Episode{Line: in.line}, fmt.Errorf("%s:%d: %w", name, in.line, err))
		}
	}
}

// parsePlainText takes a line that is not blank.
func parsePlainText(line []byte) (Episode, error) {
	switch line = bytes.TrimSpace(line); {
	case !utf8.Valid(line):
		return Episode{}, errors.New("the text is not UTF-8; save the file as UTF-8")
	case line[0] == '{':
		return Episode{}, errors.New("this line looks like JSON, but the input begins as plain text; remove what comes before the JSON")
	case bytes.ContainsRune(line, '\r'):
		return Episode{}, errors.New("a carriage return stands alone; save the file with LF or CRLF line ends")
	}
	return Episode{Prompt: string(line)}, nil
}

// An input cuts a file into the texts of its episodes.
type input struct {
	reader *bufio.Reader
	line   int
}

// An emitter takes one episode's text, which is valid during the call, or the reason that there is none.
// It returns whether to go on.
type emitter func(line int, data []byte, err error) bool

// skipBlanks returns the first byte that is not blank, and leaves it unread.
func (in *input) skipBlanks() (byte, error) {
	for {
		b, err := in.reader.ReadByte()
		if err != nil {
			return 0, err
		}
		if !isBlank(b) {
			return b, in.reader.UnreadByte()
		}
		if b == '\n' {
			in.line++
		}
	}
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

// indented reports whether the opening brace, which is the next byte, has its first key on a later line.
func (in *input) indented() bool {
	for n := 2; ; n++ {
		ahead, err := in.reader.Peek(n)
		if err != nil {
			return false
		}
		if last := ahead[n-1]; !isBlank(last) {
			return last == '"' && bytes.Contains(ahead, newline)
		}
	}
}

func (in *input) lines(emit emitter) error {
	for ; ; in.line++ {
		data, err := in.readLine()
		switch err {
		case nil, io.EOF:
			data = bytes.TrimPrefix(data, []byte("\ufeff")) // files that were joined keep their marks
			if len(bytes.TrimSpace(data)) > 0 && !emit(in.line, data, nil) {
				return nil
			}
		case ErrTooLong:
			if !emit(in.line, nil, err) { // at once, since the line may never end
				return nil
			}
			err = in.skipLine(data)
		}
		if err != nil {
			return err
		}
	}
}

// readLine returns the next line with its end. With ErrTooLong it returns only the last piece that it read.
func (in *input) readLine() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := in.reader.ReadSlice('\n')
		if size+len(bytes.TrimRight(piece, "\r\n")) > MaxLineBytes {
			return piece, ErrTooLong
		}
		switch {
		case err == bufio.ErrBufferFull:
			pieces, size = append(pieces, bytes.Clone(piece)), size+len(piece)
		case pieces == nil:
			return piece, err
		default:
			return bytes.Join(append(pieces, piece), nil), err
		}
	}
}

// skipLine drops what follows piece on its line.
func (in *input) skipLine(piece []byte) (err error) {
	for !bytes.HasSuffix(piece, newline) && (err == nil || err == bufio.ErrBufferFull) {
		piece, err = in.reader.ReadSlice('\n')
	}
	return err
}

// values emits the elements of one array, or else a run of JSON values, wherever their lines break.
// Once the syntax is broken there is no telling where the next episode begins, so that ends the reading.
func (in *input) values(array bool, emit emitter) error {
	source := &meter{reader: in.reader, line: in.line}
	decoder := jsontext.NewDecoder(source, allowRepeatedKeys, jsontext.AllowInvalidUTF8(true))
	fail := func(err error) error {
		unread := decoder.UnreadBuffer()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			unread = unread[min(max(0, syntax.ByteOffset-decoder.InputOffset()), int64(len(unread))):]
		}
		in.line = source.lineBefore(unread)
		if errors.Is(err, ErrTooLong) {
			return ErrTooLong
		}
		return explainSyntax(err)
	}

	if array {
		if _, err := decoder.ReadToken(); err != nil {
			return fail(err)
		}
	}
	for !array || decoder.PeekKind() != ']' {
		value, err := decoder.ReadValue()
		if err != nil {
			return fail(err)
		}
		source.used = 0
		line := source.lineBefore(decoder.UnreadBuffer()) - bytes.Count(value, newline)
		if len(value) > MaxLineBytes {
			err = ErrTooLong
		}
		if !emit(line, value, err) {
			return nil
		}
	}
	if _, err := decoder.ReadToken(); err != nil {
		return fail(err)
	}
	_, err := decoder.ReadToken()
	if _, broken := errors.AsType[*jsontext.SyntacticError](err); err == nil || broken {
		err = errors.New("more follows the array; a file holds one array, or one episode a line")
	}
	return fail(err)
}

// A meter counts the lines that pass through it, and stops a value that outgrows MaxLineBytes.
type meter struct {
	reader io.Reader
	line   int // of the next byte
	used   int // bytes since the last value
}

func (m *meter) Read(p []byte) (int, error) {
	const readAhead = 4 << 10 // small, since lineBefore goes over it for every value
	if m.used > MaxLineBytes+readAhead {
		return 0, ErrTooLong
	}
	n, err := m.reader.Read(p[:min(len(p), readAhead)])
	m.used += n
	m.line += bytes.Count(p[:n], newline)
	return n, err
}

// lineBefore returns the line on which unread, the end of what has passed, begins.
func (m *meter) lineBefore(unread []byte) int { return m.line - bytes.Count(unread, newline) }
