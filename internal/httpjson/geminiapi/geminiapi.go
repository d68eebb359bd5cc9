// Package geminiapi is the reviewer's provider for Gemini. It stands apart from reviewer/gemini,
// which also traces Google's SDK, so that the binary need not link and initialise that SDK.
package geminiapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/reviewer"
)

// The defaults of a [Config], and the names that spans carry.
const (
	DefaultBaseURL = "https://generativelanguage.googleapis.com"
	DefaultModel   = "gemini-3.8-flash"
	ProviderName   = "gcp.gemini"
	OperationName  = "generate_content"
)

const (
	// maxTokens leaves room for thinking, which counts against it.
	maxTokens = 4096
	// maxPages bounds a model list, at 50 models a page.
	maxPages = 200
)

// A Config is a gemini.Config.
type Config struct {
	APIKey, BaseURL, Model string
	HTTPClient             *http.Client
}

type provider struct {
	base, model string
	client      httpjson.Client
}

// New returns a provider for [reviewer.New]. It does not use the network.
func New(cfg Config) (reviewer.Provider, error) {
	key := strings.TrimSpace(cfg.APIKey)
	if key == "" {
		return nil, errors.New("gemini: an API key is required")
	}
	base, err := httpjson.BaseURL(cmp.Or(cfg.BaseURL, DefaultBaseURL))
	if err != nil {
		return nil, fmt.Errorf("gemini: %w", err)
	}
	base = strings.TrimSuffix(strings.TrimSuffix(base, "/v1beta"), "/v1")
	client := httpjson.Client{HTTP: cfg.HTTPClient, Header: http.Header{"X-Goog-Api-Key": {key}}}
	return &provider{base, cmp.Or(cfg.Model, DefaultModel), client}, nil
}

func (p *provider) Info() reviewer.Info {
	return reviewer.Info{Provider: ProviderName, Operation: OperationName, Model: p.model, BaseURL: p.base}
}

type content struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought,omitempty"`
}

func (p *provider) Complete(ctx context.Context, prompt reviewer.Prompt) (reviewer.Completion, error) {
	request := map[string]any{
		"contents":          []content{{"user", []part{{Text: prompt.User}}}},
		"systemInstruction": content{"user", []part{{Text: prompt.System}}},
		"generationConfig":  map[string]any{"responseMimeType": "application/json", "responseJsonSchema": prompt.Schema, "maxOutputTokens": maxTokens},
	}
	var reply struct {
		ResponseID, ModelVersion string
		Candidates               []struct {
			Content      content
			FinishReason string
		}
		PromptFeedback struct{ BlockReason string }
		UsageMetadata  struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
	}
	collection, name, ok := strings.Cut(p.model, "/") // as in tunedModels/NAME
	if !ok {
		collection, name = "models", p.model
	}
	address := p.base + "/v1/" + url.PathEscape(collection) + "/" + url.PathEscape(name) + ":generateContent"
	if err := p.client.Post(ctx, address, request, &reply); err != nil {
		return reviewer.Completion{}, err
	}
	counts := reply.UsageMetadata
	c := reviewer.Completion{Usage: reviewer.Usage{
		ID: reply.ResponseID, Model: reply.ModelVersion, FinishReason: reply.PromptFeedback.BlockReason,
		InputTokens: counts.PromptTokenCount, OutputTokens: counts.CandidatesTokenCount + counts.ThoughtsTokenCount,
	}}
	// A blocked prompt or answer comes with the status 200.
	if c.Usage.FinishReason != "" || len(reply.Candidates) == 0 {
		return c, nil
	}
	c.Usage.FinishReason = reply.Candidates[0].FinishReason
	c.Finished = c.Usage.FinishReason == "STOP"
	var text strings.Builder
	for _, part := range reply.Candidates[0].Content.Parts {
		if !part.Thought {
			text.WriteString(part.Text)
		}
	}
	c.Text = text.String()
	return c, nil
}

func (p *provider) Models(ctx context.Context) ([]reviewer.Model, error) {
	var models []reviewer.Model
	query := ""
	for range maxPages {
		var page struct {
			Models []struct {
				Name                       string
				SupportedGenerationMethods []string
			}
			NextPageToken string
		}
		if err := p.client.Get(ctx, p.base+"/v1/models"+query, &page); err != nil {
			return nil, err
		}
		for _, m := range page.Models {
			if slices.Contains(m.SupportedGenerationMethods, "generateContent") {
				models = append(models, reviewer.Model{Name: strings.TrimPrefix(m.Name, "models/")})
			}
		}
		if page.NextPageToken == "" {
			return models, nil
		}
		query = "?pageToken=" + url.QueryEscape(page.NextPageToken)
	}
	return nil, fmt.Errorf("the list of models is over the limit of %d pages", maxPages)
}
