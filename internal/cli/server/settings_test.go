package server

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/sentinel/sentinel/internal/cli/modelconfig"
)

const noStatus = "# Status is private.\n\nblock_patterns:\n  - pattern: git status # really\n"

func TestAPolicyIsPreviewedThenSavedAsWritten(t *testing.T) {
	f := start(t)
	f.review("git status").want("verdict", "ALLOW")
	revision := f.do("GET /policy", nil).want("yaml", "", "editable", true).at("revision")
	f.do("POST /policy/preview", object{"yaml": noStatus}).want("stricter", 1, "changes.0.before", "allow", "changes.0.after.verdict", "block")
	f.do("POST /policy/preview", object{"yaml": "rules: [{id: x, verdict: block, match: {program: a}, examples: {stop: ls}}]"}).want("failed_examples.#", 1)
	f.try("PUT /policy", object{"yaml": "version: 1\nrulez: []", "revision": revision}).wantText(422, "rules.yaml:2")
	f.try("PUT /policy", object{"yaml": "\n", "revision": revision}).wantText(422, "empty")
	f.review("git status").want("verdict", "ALLOW")

	f.do("PUT /policy", object{"yaml": noStatus, "revision": revision}).want("yaml", noStatus)
	f.review("git status").want("verdict", "BLOCK")
	f.do("GET /policy/rules", nil).want("rules.0.id", "block_patterns.1", "rules.1.built_in", true)
	f.try("PUT /policy", object{"yaml": "version: 1", "revision": revision}).wantText(409, "has changed")
}

func TestFilesAreFollowed(t *testing.T) {
	f := start(t)
	must(t, os.WriteFile(f.cfg.Home.Policy(), []byte(noStatus), 0o600))
	settings := "active_provider: local\nlocal: {selected_model: small, ollama_base_url: " + f.model.URL + "}\n"
	must(t, os.WriteFile(f.cfg.Home.File(modelconfig.File), []byte(settings), 0o600))
	eventually(t, "the new policy holds", func() bool { return f.review("git status").at("verdict") == "BLOCK" })
	eventually(t, "the new reviewer is asked", func() bool { return f.review(doubtful).at("decided_by_stage") == "llm_reviewer" })

	must(t, os.WriteFile(f.cfg.Home.Policy(), []byte("rules: 7"), 0o600))
	eventually(t, "the mistake shows", func() bool { return f.do("GET /overview", nil).at("policy_error") != nil })
	f.do("GET /policy", nil).want("yaml", "rules: 7").wantText(200, "rules.yaml:1")
	f.review("git status").want("verdict", "BLOCK")
}

func TestPatternsGoRoundTrip(t *testing.T) {
	f := start(t)
	patterns := f.do("GET /rules", nil).json.(object)
	patterns["block_patterns"] = []object{{"pattern": `git\s+status`, "reason": "private", "regex": true}}
	f.do("POST /rules", patterns).want("status", "ok")
	f.review("GIT  status").want("verdict", "BLOCK", "reason", "private")
	f.try("POST /rules", object{"block_patterns": []object{{"pattern": "(", "regex": true}}}).wantText(422, "regex")
	f.try("POST /rules", object{"block_pattern": []object{}}).wantText(422, "unknown field")
	f.do("GET /rules", nil).want("block_patterns.#", 1, "block_patterns.0.regex", true)
}

func TestAReviewerTakesEffectAtOnce(t *testing.T) {
	f := start(t)
	f.review(doubtful).want("verdict", "REVIEW")
	f.do("GET /log", nil).want("0.stage3_verdict", nil)
	f.do("POST /models/test", nil).want("ok", false, "message", "no reviewer is set up")
	f.do("GET /models/local", nil).want("ollama_reachable", true, "models.0.name", "small:latest")
	local := object{"active_provider": "local", "local": object{"selected_model": "small:latest"}}
	f.do("POST /models/test", local).want("ok", true)
	f.do("GET /models/config", nil).want("active_provider", "none")

	f.do("POST /models/config", local).want("status", "ok")
	f.do("GET /models/available", nil).want("ok", true, "models.#", 1)
	f.model.gate.Lock()
	var wg sync.WaitGroup
	wg.Go(func() {
		f.do("POST /review", object{"action_text": doubtful, "user_task": "Replay my steps"}).want("verdict", "ALLOW", "decided_by_stage", "llm_reviewer")
	})
	eventually(t, "the model is told the task", func() bool { return f.model.saw("Replay my steps") })
	f.do("GET /active_review", nil).want("is_active", true, "action_text", doubtful)
	f.send("GET /status", http.Header{}, nil).want("active_review", object{"is_active": true})
	f.model.gate.Unlock()
	wg.Wait()
	eventually(t, "health says that the model is online", func() bool { return f.do("GET /health", nil).at("model_info.is_online") == true })

	f.model.Close()
	f.do("GET /models/local", nil).want("ollama_reachable", false, "models.#", 0)
}

func TestAProviderKeyIsNeverShownOrSentElsewhere(t *testing.T) {
	f, other := start(t), newFakeModel(t)
	key := "provider-" + "secret-0123-wxyz"
	f.do("POST /models/config", object{"active_provider": "api", "api": object{"provider": "custom", "base_url": f.model.URL, "model": "hosted", "api_key": key}})
	f.do("POST /models/config", object{"api": object{"api_key": ""}})
	f.do("GET /models/available", nil).want("models.0.name", "hosted")
	shown := f.do("GET /models/config", nil).want("api.api_key_masked", "****wxyz").text + f.do("GET /export", nil).text

	moved := object{"api": object{"base_url": other.URL}}
	for _, request := range []string{"POST /models/available", "POST /models/test", "POST /models/config"} {
		shown += f.do(request, moved).text
	}
	f.do("GET /models/available", nil)
	if !f.model.saw(key) || other.saw(key) || !other.saw("/models") || strings.Contains(shown, key) {
		t.Errorf("its own service saw the key: %v; the other did: %v; shown: %s", f.model.saw(key), other.saw(key), shown)
	}
}
