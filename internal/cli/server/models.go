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

// settingsRevision changes whenever the settings do.
func settingsRevision(config modelconfig.Config) string {
	return revision(fmt.Append(nil, config.Settings))
}

func (s *Server) showModelConfig(*http.Request) (any, error) {
	config := s.engine.Reviewer.Config()
	return struct {
		modelconfig.Settings
		Revision string `json:"revision"`
	}{config.Settings, settingsRevision(config)}, nil
}

func (s *Server) saveModelConfig(r *http.Request) (any, error) {
	s.editingSettings.Lock()
	defer s.editingSettings.Unlock()
	_ = s.engine.Reviewer.Reload() // a save also mends a broken file
	saved := s.engine.Reviewer.Config()
	req := struct {
		modelconfig.Settings
		Revision string `json:"revision"`
		KeepKey  bool   `json:"keep_key"`
	}{Settings: saved.Settings}
	if err := lenientBody.read(r, &req); err != nil {
		return nil, err
	}
	config, err := saved.Update(req.Settings)
	dropsKey := saved.API.KeySet && !config.API.KeySet
	switch {
	case err != nil:
		return nil, invalid("%v", err)
	case req.Revision != "" && req.Revision != settingsRevision(saved):
		return nil, refuse(http.StatusConflict, "the settings have changed since you read them")
	case dropsKey && req.KeepKey:
		return nil, refuse(http.StatusPreconditionFailed, "the saved key is for another service or base URL, and saving would erase it")
	}
	message := "The settings are saved and in force."
	if _, err = config.Provider(); err != nil {
		message = "The settings are saved, but the reviewer can't work yet: " + describe(err) + "."
	}
	if dropsKey {
		message += " The earlier key is erased."
	}
	return object{"status": "ok", "message": message, "works": err == nil}, s.engine.Reviewer.Set(config)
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
		if inForce := s.engine.Reviewer.Config(); config.Settings == inForce.Settings {
			s.reviews.tested(inForce, err)
		}
	}
	if err != nil {
		return object{"ok": false, "message": describe(err)}, nil
	}
	took := time.Since(started).Round(time.Millisecond)
	return object{"ok": true, "message": fmt.Sprintf("%s gave a valid answer in %v.", provider.Info().Model, took)}, nil
}
