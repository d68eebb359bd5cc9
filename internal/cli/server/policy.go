package server

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/cli/atomicfile"
	"github.com/sentinel/sentinel/internal/cli/legacy"
	"github.com/sentinel/sentinel/internal/cli/replay"
	"github.com/sentinel/sentinel/rules"
)

func (s *Server) policyIsFile() bool { return !strings.Contains(s.cfg.Home.Policy(), "://") }

// policyText returns what the file holds, which is not in force if it is invalid. An edit starts from that.
func (s *Server) policyText() ([]byte, error) {
	if !s.policyIsFile() {
		return s.engine.Rules.Policy().YAML(), nil
	}
	text, err := os.ReadFile(s.cfg.Home.Policy())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func revision(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }

func (s *Server) showPolicy(*http.Request) (any, error) {
	text, err := s.policyText()
	reply := object{"yaml": string(text), "revision": revision(text), "editable": s.policyIsFile()}
	if s.policyIsFile() {
		reply["file"] = s.cfg.Home.Policy()
	}
	if err := s.engine.Rules.Err(); err != nil {
		reply["error"] = describe(err)
	}
	return reply, err
}

func (s *Server) parsePolicy(text []byte) (*rules.Policy, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, invalid(`the policy is empty: write "version: 1" for one with no rules of your own`)
	}
	name := "policy"
	if s.policyIsFile() {
		name = filepath.Base(s.cfg.Home.Policy())
	}
	policy, err := rules.Parse(name, text)
	if err != nil {
		return nil, invalid("%v", err)
	}
	return policy, nil
}

// editPolicy replaces the file's text with what edit makes of it, if that is valid, and puts it in force.
func (s *Server) editPolicy(edit func(text []byte) ([]byte, error)) error {
	if !s.policyIsFile() {
		return refuse(http.StatusConflict, "the policy comes from the URL in SENTINEL_POLICY; change it there")
	}
	s.editingPolicy.Lock()
	defer s.editingPolicy.Unlock()
	text, err := s.policyText()
	if err != nil {
		return err
	}
	if text, err = edit(text); err != nil {
		return err
	}
	if _, err := s.parsePolicy(text); err != nil {
		return err
	}
	path, perm := s.cfg.Home.Policy(), fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	if err := atomicfile.Write(path, text, perm); err != nil {
		return err
	}
	return s.engine.Rules.Reload()
}

func (s *Server) savePolicy(r *http.Request) (any, error) {
	var req struct {
		YAML     string `json:"yaml"`
		Revision string `json:"revision"`
	}
	if err := strictBody.read(r, &req); err != nil {
		return nil, err
	}
	if err := required("revision", req.Revision); err != nil {
		return nil, err
	}
	err := s.editPolicy(func(text []byte) ([]byte, error) {
		if req.Revision != revision(text) {
			return nil, refuse(http.StatusConflict, "the policy has changed since you read it; read it again, and save with its new revision")
		}
		return []byte(req.YAML), nil
	})
	if err != nil {
		return nil, err
	}
	return s.showPolicy(r)
}

func (s *Server) previewPolicy(r *http.Request) (any, error) {
	var req struct {
		YAML string `json:"yaml"`
	}
	if err := strictBody.read(r, &req); err != nil {
		return nil, err
	}
	policy, err := s.parsePolicy([]byte(req.YAML))
	if err != nil {
		return nil, err
	}
	model, err := s.cfg.Home.LoadModel()
	if err != nil {
		return nil, err
	}
	report, err := replay.Run(r.Context(), s.recent(r.Context()), replay.Config{Policy: policy, Current: s.engine.Rules.Policy(), Model: model, Packs: s.cfg.Home.Packs()})
	report.Changes = list(report.Changes)
	return struct {
		replay.Report
		Failed []rules.Result `json:"failed_examples"`
	}{report, list(slices.DeleteFunc(policy.Test(), func(r rules.Result) bool { return r.Problem == "" }))}, err
}

func (s *Server) listRules(*http.Request) (any, error) {
	return object{"rules": s.engine.Rules.Policy().Rules()}, nil
}

func (s *Server) showPatterns(*http.Request) (any, error) {
	return s.engine.Rules.Policy().Patterns(), nil
}

func (s *Server) savePatterns(r *http.Request) (any, error) {
	var edit legacy.PatternEdit
	// Strictly, since a misspelt key would be a rule that is reported as saved and never holds.
	if err := strictBody.read(r, &edit); err != nil {
		return nil, err
	}
	if edit.Block == nil && edit.Allow == nil && edit.Confidence == nil {
		return nil, invalid("block_patterns, allow_patterns or classifier_confidence_threshold is required")
	}
	return object{"status": "ok", "message": "The rules are saved and in force."}, s.editPolicy(func(text []byte) ([]byte, error) {
		edited, err := edit.Apply(text)
		if err != nil {
			return nil, refuse(http.StatusConflict, "%v", err)
		}
		return edited, nil
	})
}
