package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sentinel/sentinel/internal/cli/modelconfig"
	"github.com/sentinel/sentinel/reviewer"
)

// listTimeout bounds a request for a provider's models.
const listTimeout = 10 * time.Second

var errNoReviewer = errors.New("no reviewer is set up")

// draftConfig returns the settings in force with the request's body laid over them. It holds the
// saved key only if that is still for the same provider and address.
func (s *Server) draftConfig(r *http.Request) (modelconfig.Config, error) {
	config := s.engine.Reviewer.Config()
	settings := config.Settings
	if err := lenientBody.read(r, &settings); err != nil {
		return config, err
	}
	config, err := config.Update(settings)
	if err != nil {
		return config, invalid("%v", err)
	}
	return config, nil
}

func activeProvider(config modelconfig.Config) (reviewer.Provider, error) {
	if config.ActiveProvider == modelconfig.UseNone {
		return nil, errNoReviewer
	}
	return config.Provider()
}

func listModels(ctx context.Context, provider reviewer.Provider) ([]reviewer.Model, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return provider.Models(ctx)
}

func (s *Server) showModelConfig(*http.Request) (any, error) { return s.engine.Reviewer.Config(), nil }

func (s *Server) saveModelConfig(r *http.Request) (any, error) {
	config, err := s.draftConfig(r)
	if err != nil {
		return nil, err
	}
	message := "The settings are saved and in force."
	if _, err := config.Provider(); err != nil {
		message = "The settings are saved, but the reviewer can't work yet: " + describe(err) + "."
	}
	return object{"status": "ok", "message": message}, s.engine.Reviewer.Set(config)
}

func (s *Server) localModels(r *http.Request) (any, error) {
	provider, err := s.engine.Reviewer.Config().LocalProvider()
	if err != nil {
		return nil, err
	}
	models, err := listModels(r.Context(), provider)
	return object{"ollama_reachable": err == nil, "models": list(models)}, nil
}

func (s *Server) availableModels(r *http.Request) (any, error) {
	config, err := s.draftConfig(r)
	if err != nil {
		return nil, err
	}
	var models []reviewer.Model
	provider, err := activeProvider(config)
	if err == nil {
		models, err = listModels(r.Context(), provider)
	}
	reply := object{"ok": err == nil, "models": list(models)}
	if err != nil {
		reply["message"] = describe(err)
	}
	return reply, nil
}

func (s *Server) testModel(r *http.Request) (any, error) {
	config, err := s.draftConfig(r)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	provider, err := activeProvider(config)
	if err == nil {
		err = reviewer.New(provider).Test(r.Context())
	}
	if err != nil {
		return object{"ok": false, "message": describe(err)}, nil
	}
	took := time.Since(started).Round(time.Millisecond)
	return object{"ok": true, "message": fmt.Sprintf("%s gave a valid answer in %v.", provider.Info().Model, took)}, nil
}
