// Package gemini lets Google's Gemini models review actions.
// [Trace] also puts spans on the calls of a program's own google.golang.org/genai client.
package gemini

import (
	"net/http"

	"github.com/sentinel/sentinel/internal/httpjson/geminiapi"
	"github.com/sentinel/sentinel/reviewer"
)

// The defaults of a [Config].
const (
	DefaultBaseURL = geminiapi.DefaultBaseURL
	DefaultModel   = geminiapi.DefaultModel
)

// A Config says which server and model to ask.
type Config struct {
	// APIKey is required. Neither it nor BaseURL is read from the environment.
	APIKey     string
	BaseURL    string
	Model      string
	HTTPClient *http.Client
}

// New returns a provider for [reviewer.New]. It does not use the network.
func New(cfg Config) (reviewer.Provider, error) { return geminiapi.New(geminiapi.Config(cfg)) }
