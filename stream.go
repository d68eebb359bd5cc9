package sentinel

import (
	"bytes"
	"context"
	"iter"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/provenance"
)

// GateStream is [Gate] for a tool that returns its text in chunks. The call is judged when the
// sequence is first read, and a refusal is its last element.
//
// Text is held back to the end of its line or sentence, and inspected with what came before, so
// the chunks that come out may differ from those that went in. The start of an injection that
// spans several lines may be out before the rest stops the stream.
func GateStream[C context.Context, In any](fn func(C, In) iter.Seq2[string, error], opts ...ToolOption) func(C, In) iter.Seq2[string, error] {
	t := newTool(nameOfFunc(fullNameOf(fn)), true, opts)
	return func(ctx C, in In) iter.Seq2[string, error] {
		return func(yield func(string, error) bool) {
			c := t.begin(ctx, t.sentinel, in)
			defer c.end()
			c.runsTool = true
			if err := c.refusal(c.decide()); err != nil {
				yield("", err)
				return
			}
			c.phase, c.stream = running, &stream{call: c, yield: yield}
			c.stream.relay(fn(toolContext(c, ctx), in))
		}
	}
}

const (
	maxHeld    = 4 << 10 // text with no line or sentence end is inspected at this length
	maxOverlap = 2 << 10 // how much of what has passed is inspected again
)

// A stream inspects a tool's chunks on their way to the model.
type stream struct {
	call   *Call
	yield  func(string, error) bool
	passed string
	held   []byte
	size   int
	ended  bool
	noted  provenance.Note // the latest that the session was told
}

// news returns what a piece's note adds to the earlier ones. s may be nil.
func (s *stream) news(note provenance.Note) provenance.Note {
	if s == nil {
		return note
	}
	if note = note.After(s.noted); !note.Empty() {
		s.noted = note
	}
	return note
}

func (s *stream) relay(chunks iter.Seq2[string, error]) {
	var toolErr error
	for chunk, err := range chunks {
		searched := max(0, len(s.held)-1)
		s.held, s.size, toolErr = append(s.held, chunk...), s.size+len(chunk), err
		if s.size > value.MaxBytes {
			s.held, toolErr = nil, value.ErrTooLarge
		}
		if toolErr != nil {
			break
		}
		if end := lastBreak(s.held, searched); end > 0 && !s.pass(end, nil) {
			return
		}
	}
	s.ended = true
	s.pass(len(s.held), toolErr)
}

// pass inspects the start of what is held and hands it on, and reports whether to go on.
func (s *stream) pass(end int, toolErr error) bool {
	seen, err := inspected(s.call, s.passed+string(s.held[:end]), toolErr)
	// A cut may reach back into what has passed.
	same := 0
	for same < min(len(seen), len(s.passed)) && seen[same] == s.passed[same] {
		same++
	}
	s.held, s.passed = s.held[end:], seen[max(0, len(seen)-maxOverlap):]
	if same < len(seen) && !s.yield(seen[same:], nil) {
		return false
	}
	if err != nil {
		s.yield("", err)
	}
	return err == nil
}

// lastBreak returns the length of the text that can be inspected without waiting for more.
// No line or sentence ends in the part that was searched before.
func lastBreak(text []byte, searched int) (end int) {
	if i := bytes.LastIndexByte(text[searched:], '\n'); i >= 0 {
		end = searched + i + 1
	}
	if i := bytes.LastIndex(text[searched:], []byte(". ")); i >= 0 {
		end = max(end, searched+i+2)
	}
	if len(text)-end < maxHeld {
		return end
	}
	if space := bytes.LastIndexByte(text, ' '); space > len(text)-maxOverlap {
		return space + 1
	}
	return len(text)
}
