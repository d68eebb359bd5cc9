package reviewer

import (
	"context"
	"encoding/json"

	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/internal/observe/modelspan"
)

// A Provider speaks one service's protocol, and must be safe for concurrent use. It makes one
// attempt at each request: deadlines, retries, validation and telemetry are the work of [LLM].
type Provider interface {
	// Info describes the provider, without using the network.
	Info() Info
	// Complete asks the model. A [*StatusError] or a network error may be retried.
	Complete(ctx context.Context, prompt Prompt) (Completion, error)
	// Models lists the models on offer.
	Models(ctx context.Context) ([]Model, error)
}

// Info names a provider and its model.
type Info struct {
	// Provider and Operation are the values of gen_ai.provider.name and gen_ai.operation.name.
	Provider, Operation string
	Model, BaseURL      string
}

// A Prompt is one question to a model.
type Prompt struct {
	System, User string
	// Schema is the answer's JSON Schema, in the subset that every service takes.
	Schema json.RawMessage
	// BoundedSchema also limits the answer's length, which keeps a small model from rambling.
	BoundedSchema json.RawMessage
}

// A Completion is a model's reply.
type Completion struct {
	Text string
	// Finished is set where the model ended normally. Services report a refusal or a cut-off
	// reply as a success, and neither is an answer.
	Finished bool
	Usage    Usage
}

// A Model is one entry in a provider's list.
type Model struct {
	Name string `json:"name"`
	// Size is the size of a local model in bytes, and else 0.
	Size int64 `json:"size_bytes,omitempty"`
}

// A Usage holds a reply's ID, Model, FinishReason, InputTokens and OutputTokens.
type Usage = modelspan.Usage

// A StatusError is a reply with an HTTP status other than 2xx.
type StatusError = httpjson.StatusError
