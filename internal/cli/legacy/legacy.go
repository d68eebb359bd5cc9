// Package legacy puts decisions into the replies of sentinel-mcp, whose REST and MCP clients keep working.
package legacy

import (
	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/verdict"
)

// A ReviewRequest is the body of POST /review.
type ReviewRequest struct {
	Action string `json:"action_text"`
	Task   string `json:"user_task"`
}

// A Reply answers POST /review and the review_action tool.
type Reply struct {
	Verdict string `json:"verdict"`
	Stage   string `json:"decided_by_stage"`
	Reason  string `json:"reason"`
	LogID   int64  `json:"log_id"`
}

// NewReply describes a decision in sentinel-mcp's three verdicts and five stages.
func NewReply(d sentinel.Decision) Reply {
	return Reply{Verdict: verdictName(d.Verdict), Stage: stageName(d.Finding), Reason: d.Reason, LogID: d.ID}
}

// A Row is one entry of GET /log and of the get_recent_decisions tool. A stage that was not asked is null.
type Row struct {
	ID         int64    `json:"id"`
	Timestamp  string   `json:"timestamp"`
	Action     string   `json:"action_text"`
	Task       string   `json:"user_task"`
	Verdict    string   `json:"final_verdict"`
	Stage      string   `json:"decided_by_stage"`
	Reason     string   `json:"reason"`
	Rules      string   `json:"stage1_verdict"`
	Label      *string  `json:"stage2_label"`
	Confidence *float64 `json:"stage2_confidence"`
	Reviewer   *string  `json:"stage3_verdict"`
}

// Rows describes decisions as sentinel-mcp's log does. The result is never nil.
func Rows(decisions []sentinel.Decision) []Row {
	rows := make([]Row, len(decisions))
	for i, d := range decisions {
		rows[i] = newRow(d)
	}
	return rows
}

func newRow(d sentinel.Decision) Row {
	row := Row{
		ID: d.ID, Timestamp: d.Time.UTC().Format("2006-01-02T15:04:05.000000-07:00"), Action: d.Action, Task: d.Task,
		Verdict: verdictName(d.Verdict), Stage: stageName(d.Finding), Reason: d.Reason, Rules: "PASS",
	}
	if d.Tool != "" {
		row.Action = d.Tool + " " + d.Action
	}
	if f := d.Step(verdict.StageRules); f.Verdict != verdict.None && !f.Doubt {
		row.Rules = verdictName(f.Verdict)
	}
	if f := d.Step(verdict.StageClassifier); f.Verdict != verdict.None {
		row.Label, row.Confidence = new("risky"), &f.Confidence
		if f.Verdict.Allowed() {
			*row.Label = "safe"
		}
	}
	if f := d.Step(verdict.StageReviewer); f.Verdict.Allowed() {
		row.Reviewer = new("APPROVE")
	} else if f.Verdict != verdict.None {
		row.Reviewer = new(verdictName(f.Verdict))
	}
	return row
}

func verdictName(v verdict.Verdict) string {
	switch {
	case v.Allowed():
		return "ALLOW"
	case v == verdict.Review:
		return "REVIEW"
	}
	return "BLOCK"
}

// stageName counts the session guards, which sentinel-mcp lacks, as rules.
func stageName(f sentinel.Finding) string {
	switch {
	case f.Verdict == verdict.Halt:
		return "kill_switch"
	case f.Stage == verdict.StagePause:
		return "paused"
	case f.Stage == verdict.StageClassifier:
		return "classifier"
	case f.Stage == verdict.StageReviewer:
		return "llm_reviewer"
	}
	return "rules_engine"
}
