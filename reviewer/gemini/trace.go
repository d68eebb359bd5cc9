package gemini

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"google.golang.org/genai"

	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/internal/httpjson/geminiapi"
	"github.com/sentinel/sentinel/internal/observe/modelspan"
)

// TracedModels is a client's Models, with a GenAI span and metrics for each generation.
// They hold token counts, and never a prompt or an answer.
type TracedModels struct {
	*genai.Models
	call modelspan.Call
}

// Trace returns a stand-in for client.Models. Its spans go to the parent span's provider, or else the global one.
func Trace(client *genai.Client) *TracedModels {
	cfg := client.ClientConfig()
	call := modelspan.Call{Operation: geminiapi.OperationName, Provider: geminiapi.ProviderName, BaseURL: cfg.HTTPOptions.BaseURL}
	if cfg.Backend != genai.BackendGeminiAPI {
		call.Provider = "gcp.vertex_ai"
	}
	return &TracedModels{client.Models, call}
}

// GenerateContent is [genai.Models.GenerateContent] in a span.
func (m *TracedModels) GenerateContent(ctx context.Context, model string, contents []*genai.Content, cfg *genai.GenerateContentConfig) (*genai.GenerateContentResponse, error) {
	ctx, end := m.start(ctx, model, cfg)
	reply, err := m.Models.GenerateContent(ctx, model, contents, cfg)
	end(usageOf(reply), statusError(err))
	return reply, err
}

// GenerateContentStream is [genai.Models.GenerateContentStream] in a span that lasts as long as the loop.
func (m *TracedModels) GenerateContentStream(ctx context.Context, model string, contents []*genai.Content, cfg *genai.GenerateContentConfig) iter.Seq2[*genai.GenerateContentResponse, error] {
	return func(yield func(*genai.GenerateContentResponse, error) bool) {
		var total modelspan.Usage
		var failure error
		ctx, end := m.start(ctx, model, cfg)
		defer func() { end(total, statusError(failure)) }()
		for reply, err := range m.Models.GenerateContentStream(ctx, model, contents, cfg) {
			// Each chunk's counts include those before it.
			u := usageOf(reply)
			total = modelspan.Usage{
				ID: cmp.Or(u.ID, total.ID), Model: cmp.Or(u.Model, total.Model), FinishReason: cmp.Or(u.FinishReason, total.FinishReason),
				InputTokens: max(u.InputTokens, total.InputTokens), OutputTokens: max(u.OutputTokens, total.OutputTokens),
			}
			if err != nil {
				failure = err
			}
			if !yield(reply, err) {
				return
			}
		}
	}
}

func (m *TracedModels) start(ctx context.Context, model string, cfg *genai.GenerateContentConfig) (context.Context, func(modelspan.Usage, error)) {
	call := m.call
	call.Model, call.JSON = model, cfg != nil && cfg.ResponseMIMEType == "application/json"
	return call.Start(ctx)
}

// usageOf reads a reply, any part of which may be missing.
func usageOf(reply *genai.GenerateContentResponse) modelspan.Usage {
	if reply == nil {
		return modelspan.Usage{}
	}
	u := modelspan.Usage{ID: reply.ResponseID, Model: reply.ModelVersion}
	if counts := reply.UsageMetadata; counts != nil {
		u.InputTokens, u.OutputTokens = int(counts.PromptTokenCount), int(counts.CandidatesTokenCount+counts.ThoughtsTokenCount)
	}
	if feedback := reply.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		u.FinishReason = string(feedback.BlockReason)
	} else if len(reply.Candidates) > 0 && reply.Candidates[0] != nil {
		u.FinishReason = string(reply.Candidates[0].FinishReason)
	}
	return u
}

// statusError gives the SDK's HTTP errors the type that spans know.
func statusError(err error) error {
	if api, ok := errors.AsType[genai.APIError](err); ok {
		return httpjson.NewStatusError(api.Code, api.Message)
	}
	return err
}
