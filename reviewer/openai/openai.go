// Package openai lets OpenAI, or any server with its chat completions API, review actions.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/reviewer"
)

// The defaults of a [Config].
const (
	DefaultBaseURL = "https://api.openai.com/v1"
	DefaultModel   = "gpt-6.1-terra"
)

// maxTokens leaves a reasoning model room to think before it answers.
const maxTokens = 4096

// A Config says which server and model to ask.
type Config struct {
	// APIKey is required by OpenAI itself. It is never read from the environment.
	APIKey string
	// BaseURL is what precedes /chat/completions, usually ending in /v1.
	BaseURL    string
	Model      string
	HTTPClient *http.Client
}

type provider struct {
	base, model string
	client      httpjson.Client
}

// New returns a provider for [reviewer.New]. It does not use the network.
func New(cfg Config) (reviewer.Provider, error) {
	base, err := httpjson.BaseURL(cmp.Or(cfg.BaseURL, DefaultBaseURL))
	if err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	client := httpjson.Client{HTTP: cfg.HTTPClient}
	if key := strings.TrimSpace(cfg.APIKey); key != "" {
		client.Header = http.Header{"Authorization": {"Bearer " + key}}
	} else if base == DefaultBaseURL {
		return nil, errors.New("openai: an API key is required")
	}
	return &provider{base, cmp.Or(cfg.Model, DefaultModel), client}, nil
}

func (p *provider) Info() reviewer.Info {
	return reviewer.Info{Provider: "openai", Operation: "chat", Model: p.model, BaseURL: p.base}
}

func (p *provider) Complete(ctx context.Context, prompt reviewer.Prompt) (reviewer.Completion, error) {
	// OpenAI's reasoning models reject max_tokens and any temperature. Other servers know only max_tokens.
	isOpenAI := strings.Contains(p.base, "api.openai.com/") || strings.Contains(p.base, ".azure.com/")
	limit := "max_tokens"
	if isOpenAI {
		limit = "max_completion_tokens"
	}
	request := map[string]any{
		"model":    p.model,
		"messages": []map[string]string{{"role": "system", "content": prompt.System}, {"role": "user", "content": prompt.User}},
		"response_format": map[string]any{
			"type":        "json_schema",
			"json_schema": map[string]any{"name": "review", "strict": true, "schema": prompt.Schema},
		},
		limit: maxTokens,
	}
	var reply struct {
		ID, Model string
		Choices   []struct {
			Message      struct{ Content, Refusal string }
			FinishReason string `json:"finish_reason"`
		}
		Usage struct {
			Input  int `json:"prompt_tokens"`
			Output int `json:"completion_tokens"`
		}
	}
	if err := p.client.Post(ctx, p.base+"/chat/completions", request, &reply); err != nil {
		return reviewer.Completion{}, err
	}
	c := reviewer.Completion{Usage: reviewer.Usage{ID: reply.ID, Model: reply.Model, InputTokens: reply.Usage.Input, OutputTokens: reply.Usage.Output}}
	if !isOpenAI && fillsContext(reply.Usage.Input) {
		return c, fmt.Errorf("the server seems to have cut the prompt to its context of %d tokens", reply.Usage.Input)
	}
	if len(reply.Choices) > 0 {
		choice := reply.Choices[0]
		c.Text, c.Usage.FinishReason = choice.Message.Content, choice.FinishReason
		if choice.Message.Refusal != "" {
			c.Usage.FinishReason = "refusal"
		}
		c.Finished = c.Usage.FinishReason == "stop"
	}
	return c, nil
}

// fillsContext reports whether a prompt's length is that of a usual context window. Nothing else
// shows that a server, such as Ollama, has dropped the instructions to make a prompt fit.
func fillsContext(tokens int) bool {
	for window := 2048; window <= 32768; window *= 2 {
		if tokens == window || tokens == window-1 {
			return true
		}
	}
	return false
}

func (p *provider) Models(ctx context.Context) ([]reviewer.Model, error) {
	var reply struct{ Data []struct{ ID string } }
	if err := p.client.Get(ctx, p.base+"/models", &reply); err != nil {
		return nil, err
	}
	var models []reviewer.Model
	for _, m := range reply.Data {
		models = append(models, reviewer.Model{Name: m.ID})
	}
	slices.SortFunc(models, func(a, b reviewer.Model) int { return cmp.Compare(a.Name, b.Name) })
	return models, nil
}
