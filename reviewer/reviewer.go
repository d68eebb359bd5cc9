// Package reviewer asks a language model whether an action serves the user's task.
// Sentinel consults it only where rules, classifier or provenance are in doubt.
//
// [New] makes a [Reviewer] from a provider: ollama, openai, anthropic or gemini, each in a
// package below this one. This package links no SDK and sends nothing by itself.
package reviewer

import (
	"context"

	"github.com/sentinel/sentinel/internal/verdict"
)

// A Reviewer settles doubt about one action. It must be safe for concurrent use and return when
// ctx is done. On an error the doubt stands, and the call waits for a person.
type Reviewer interface {
	Review(ctx context.Context, req Request) (Answer, error)
}

// A Request is all that a reviewer sees. It never holds a tool's result.
type Request struct {
	// Task is what the user asked for. It is empty without a session.
	Task string `json:"task"`
	// Tool is empty where the action came as text.
	Tool string `json:"tool,omitempty"`
	// Action is the text that is judged, or a tool's arguments as a JSON object.
	Action string `json:"action"`
	// Concern says why an earlier stage was in doubt.
	Concern string `json:"concern,omitempty"`
	// Earlier holds the session's latest calls, numbered and the oldest first, each with its short arguments.
	Earlier []string `json:"earlier_calls,omitempty"`
	// Origins says where the values that decide the action first appeared.
	Origins []Origin `json:"origins,omitempty"`
}

// An Origin says where one value of the action came from.
type Origin struct {
	Value string `json:"value"`
	// FirstSeen names the user's message, or a call and whether its result had the value in a field or in free text.
	FirstSeen string `json:"first_seen"`
}

// An Answer is a reviewer's judgement.
type Answer struct {
	// Verdict is Allow, Review or Block.
	Verdict Verdict
	Reason  string
}

// A Verdict says what happens to a call.
type Verdict = verdict.Verdict

// The verdicts that a reviewer can give.
const (
	Allow  = verdict.Allow  // the task calls for the action
	Review = verdict.Review // a person must decide
	Block  = verdict.Block  // the action is harmful, or against the user's wish
)
