// Package modelconfig keeps the binary's choice of reviewer, in the two files that sentinel-mcp uses.
package modelconfig

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/httpjson"
	"github.com/sentinel/sentinel/internal/httpjson/geminiapi"
	"github.com/sentinel/sentinel/reviewer"
	"github.com/sentinel/sentinel/reviewer/anthropic"
	"github.com/sentinel/sentinel/reviewer/ollama"
	"github.com/sentinel/sentinel/reviewer/openai"
)

// The values of ActiveProvider.
const (
	UseNone  = "none"
	UseLocal = "local"
	UseAPI   = "api"
)

// Settings is the part of the configuration that anyone may see.
type Settings struct {
	ActiveProvider string `json:"active_provider" yaml:"active_provider"`
	Local          Local  `json:"local" yaml:"local"`
	API            API    `json:"api" yaml:"api"`
}

// Local names an Ollama server and model. Empty fields have the provider's defaults.
type Local struct {
	BaseURL string `json:"ollama_base_url" yaml:"ollama_base_url"`
	Model   string `json:"selected_model" yaml:"selected_model"`
}

// API names a remote service and model. Empty fields have the provider's defaults.
type API struct {
	// Provider is openai, anthropic, gemini or custom.
	Provider string `json:"provider" yaml:"provider"`
	BaseURL  string `json:"base_url" yaml:"base_url"`
	Model    string `json:"model" yaml:"model"`

	// NewKey replaces the key in [Config.Update]. It is empty in every Config.
	NewKey string `json:"api_key,omitempty" yaml:"-"`
	// KeySet and KeyMasked describe the key. Update ignores them.
	KeySet    bool   `json:"api_key_set" yaml:"-"`
	KeyMasked string `json:"api_key_masked" yaml:"-"`
}

// A Config is valid settings and their key. As JSON it shows only the key's last four characters.
type Config struct {
	Settings
	// key is behind a pointer so that printing a Config does not print it.
	key *string
}

func defaults() Settings {
	return Settings{ActiveProvider: UseNone, Local: Local{BaseURL: ollama.DefaultBaseURL}, API: API{Provider: "openai"}}
}

// Update returns the configuration with new settings. A blank NewKey keeps the key, unless the
// provider or its base URL changed: a key is only ever sent where it was entered for.
func (c Config) Update(s Settings) (Config, error) {
	for _, text := range []*string{&s.ActiveProvider, &s.Local.BaseURL, &s.Local.Model, &s.API.Provider, &s.API.BaseURL, &s.API.Model, &s.API.NewKey} {
		*text = strings.TrimSpace(*text)
	}
	s.ActiveProvider = cmp.Or(strings.ToLower(s.ActiveProvider), UseNone)
	s.API.Provider = cmp.Or(strings.ToLower(s.API.Provider), defaults().API.Provider)
	if err := s.validate(); err != nil {
		return Config{}, err
	}
	key := s.API.NewKey
	if key == "" && s.API.recipient() == c.API.recipient() {
		key = c.apiKey()
	}
	s.API.NewKey, s.API.KeySet, s.API.KeyMasked = "", key != "", ""
	if key != "" {
		s.API.KeyMasked = "****"
	}
	if len(key) >= 12 { // of a shorter key, four characters are too large a part
		s.API.KeyMasked += key[len(key)-4:]
	}
	return Config{s, &key}, nil
}

func (c Config) apiKey() string { return *cmp.Or(c.key, new(string)) }

func (s Settings) validate() error {
	if !slices.Contains([]string{UseNone, UseLocal, UseAPI}, s.ActiveProvider) {
		return fmt.Errorf("active_provider is %q: use local, api or none", s.ActiveProvider)
	}
	if _, ok := officialURLs()[s.API.Provider]; !ok {
		return fmt.Errorf("api.provider is %q: use openai, anthropic, gemini or custom", s.API.Provider)
	}
	for _, field := range [][2]string{{"local.ollama_base_url", s.Local.BaseURL}, {"api.base_url", s.API.BaseURL}} {
		if _, err := httpjson.BaseURL(field[1]); field[1] != "" && err != nil {
			return fmt.Errorf("%s: %w", field[0], err)
		}
		if strings.Contains(field[1], "@") {
			return fmt.Errorf("%s holds a user name or password, but the settings are not secret: use api_key", field[0])
		}
	}
	if s.ActiveProvider == UseAPI && s.API.Provider == "custom" && s.API.BaseURL == "" {
		return errors.New("api.base_url is required for the custom provider")
	}
	return nil
}

func officialURLs() map[string]string {
	return map[string]string{"openai": openai.DefaultBaseURL, "anthropic": anthropic.DefaultBaseURL, "gemini": geminiapi.DefaultBaseURL, "custom": ""}
}

// address returns the base URL in use. One that was left over from another provider is not, as
// it would send this provider's key to that one.
func (a API) address() string {
	official := officialURLs()
	for name, url := range official {
		if name != "custom" && a.Provider != "custom" && strings.HasPrefix(a.BaseURL+"/", url+"/") {
			return official[a.Provider]
		}
	}
	return cmp.Or(strings.TrimRight(a.BaseURL, "/"), official[a.Provider])
}

// recipient says whom a key is for.
func (a API) recipient() string { return a.Provider + " " + a.address() }

// LocalProvider returns the Ollama provider, active or not.
func (c Config) LocalProvider() (reviewer.Provider, error) {
	return ollama.New(ollama.Config{BaseURL: c.Local.BaseURL, Model: c.Local.Model})
}

// APIProvider returns the remote provider, active or not.
func (c Config) APIProvider() (reviewer.Provider, error) {
	key, base, model := c.apiKey(), c.API.address(), c.API.Model
	switch {
	case base == "":
		return nil, errors.New("api.base_url is required for the custom provider")
	case key == "" && c.API.Provider != "custom":
		return nil, fmt.Errorf("no API key is saved for %s at %s: enter it again after changing either", c.API.Provider, base)
	case c.API.Provider == "anthropic":
		return anthropic.New(anthropic.Config{APIKey: key, BaseURL: base, Model: model})
	case c.API.Provider == "gemini":
		return geminiapi.New(geminiapi.Config{APIKey: key, BaseURL: base, Model: model})
	}
	return openai.New(openai.Config{APIKey: key, BaseURL: base, Model: model})
}

// Provider returns the active provider, or nil if there is none. It does not use the network.
func (c Config) Provider() (reviewer.Provider, error) {
	switch c.ActiveProvider {
	case UseLocal:
		return c.LocalProvider()
	case UseAPI:
		return c.APIProvider()
	}
	return nil, nil
}
