package session

import (
	"context"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/provenance"
	"github.com/sentinel/sentinel/internal/secrets"
)

// maxWaiting bounds the messages that wait for a store that is down. One that is lost vouches for nothing.
const maxWaiting = 16

type userMessage struct {
	text string
	once bool
}

// Task returns the user's messages, masked. Of a long conversation it keeps the start and the end.
func (s *State) Task() string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.task
}

// AddMessage extends the task with something that the user said. Load the session first, so
// that the message takes its place in the conversation and is masked by all that came before.
func (s *State) AddMessage(text string) { s.addMessage(userMessage{text: text}) }

// AddLatestMessage is for a framework that repeats the user's latest message with each call.
// If the message is new, it loads the session and adds it.
func (s *State) AddLatestMessage(ctx context.Context, text string) {
	s.mu.RLock()
	known := text == "" || s.lastMessage == value.Fingerprint(text, nil)
	s.mu.RUnlock()
	if !known {
		_ = s.Load(ctx) // the call that follows loads again, and answers for an error
		s.addMessage(userMessage{text, true})
	}
}

func (s *State) addMessage(m userMessage) {
	if m.text == "" {
		return
	}
	if s.behind.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waiting = append(s.waiting[max(0, len(s.waiting)+1-maxWaiting):], m)
		return
	}
	s.AddCredentials(secrets.MessageDigest(m.text))
	shown, _ := value.Show(m.text, maxTask/2, s.Mask)
	s.add(entry{message: &message{value.Fingerprint(m.text, nil), shown, m.once}, note: provenance.Task(m.text)})
}

func (s *State) addWaitingMessages() {
	s.mu.Lock()
	waiting := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	for _, m := range waiting {
		s.addMessage(m)
	}
}

type taskKey struct{}

type loneTask struct {
	text  string
	named secrets.Held
}

// WithLoneTask gives the calls that have no session a task, for the reviewer and the log. A server
// uses it for one-off reviews, which would otherwise leave a session behind for each request.
func WithLoneTask(ctx context.Context, task string) context.Context {
	t := new(loneTask)
	_ = t.named.Add(secrets.MessageDigest(task)) // it was made just now
	t.text, _ = value.Show(task, maxTask/2, t.named.Mask)
	return context.WithValue(ctx, taskKey{}, t)
}

// LoneTask returns what WithLoneTask was given, masked and shortened.
func LoneTask(ctx context.Context) string {
	if t, ok := ctx.Value(taskKey{}).(*loneTask); ok {
		return t.text
	}
	return ""
}

// MaskLone hides the credentials in text, those that the lone task names among them.
func MaskLone(ctx context.Context, text string) string {
	if t, ok := ctx.Value(taskKey{}).(*loneTask); ok {
		return t.named.Mask(text)
	}
	return secrets.Mask(text)
}
