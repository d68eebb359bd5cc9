package modelconfig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/reviewer"
)

const key = "plain-test-key-1234"

func load(t *testing.T, dir string, files map[string]string) (Config, error) {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

func TestNoFilesMeanNoReviewer(t *testing.T) {
	if c, err := Load(t.TempDir()); err != nil || c.Reviewer() != nil {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestSentinelMCPFiles(t *testing.T) {
	const settings = "\ufeffactive_provider: API\r\nlocal:\r\n  selected_model: null\r\napi:\r\n  provider: anthropic\r\n  base_url: https://api.openai.com/v1\r\n  model: m\r\n"
	for _, keys := range []string{"api_key: " + key, "api:\n  api_key: " + key} {
		c, err := load(t, t.TempDir(), map[string]string{File: settings, KeyFile: keys})
		if err != nil {
			t.Fatal(err)
		}
		p, err := c.Provider()
		if err != nil || p.Info() != (reviewer.Info{Provider: "anthropic", Operation: "chat", Model: "m", BaseURL: "https://api.anthropic.com"}) {
			t.Fatalf("got %+v, %v", p, err)
		}
		shown, _ := json.Marshal(c)
		if text := fmt.Sprintf("%s %+v", shown, c); strings.Contains(text, key) || !strings.Contains(text, `"api_key_set":true,"api_key_masked":"****1234"`) {
			t.Errorf("shown as %s", text)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"use local, api or none": {File: "active_provider: cloud"},
		"use openai, anthropic":  {File: "api: {provider: other}"},
		"local.ollama_base_url":  {File: "local: {ollama_base_url: 'localhost:11434'}"},
		"is required":            {File: "{active_provider: api, api: {provider: custom}}"},
		"not secret":             {File: "api: {base_url: 'https://me:plain@h'}"},
		"line 2":                 {File: "api:\n\tmodel: m"},
		"version 2":              {File: "version: 2"},
		"64 KiB":                 {File: strings.Repeat("#", maxFileSize+1)},
		"api_key: KEY":           {KeyFile: key},
	} {
		if _, err := load(t, t.TempDir(), files); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "plain") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKeyGoesOnlyWhereItWasEnteredFor(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { sent <- r.Header.Get("Authorization") }))
	defer server.Close()
	expect := func(c Config, err error, want string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		_, _ = c.Reviewer().Review(t.Context(), reviewer.Request{}) // the blank reply is an error
		if got := <-sent; got != want {
			t.Errorf("sent %q, want %q", got, want)
		}
	}
	dir := t.TempDir()
	c, err := Config{}.Update(Settings{ActiveProvider: UseAPI, API: API{Provider: "custom", BaseURL: server.URL + "/a", NewKey: key}})
	if err != nil || c.Save(dir) != nil {
		t.Fatal("could not save:", err)
	}
	settings, _ := os.ReadFile(filepath.Join(dir, File))
	if info, _ := os.Stat(filepath.Join(dir, KeyFile)); strings.Contains(string(settings), key) || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key is not private: mode %v, settings %s", info.Mode(), settings)
	}
	c, err = Load(dir)
	expect(c, err, "Bearer "+key)

	s := c.Settings
	s.API.Model = "another"
	changed, err := c.Update(s)
	expect(changed, err, "Bearer "+key)

	s.API.BaseURL = server.URL + "/b"
	changed, err = c.Update(s)
	expect(changed, err, "")

	changed, err = load(t, dir, map[string]string{File: strings.Replace(string(settings), server.URL+"/a", server.URL+"/b", 1)})
	expect(changed, err, "")

	s.API = API{Provider: "gemini"}
	changed, _ = c.Update(s)
	if _, err := changed.Reviewer().Review(t.Context(), reviewer.Request{}); err == nil || !strings.Contains(err.Error(), "no API key") {
		t.Errorf("another provider gave %v", err)
	}
}
