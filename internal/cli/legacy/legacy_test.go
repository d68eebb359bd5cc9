package legacy

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/internal/verdict"
)

func TestReply(t *testing.T) {
	for _, tc := range []struct {
		given          sentinel.Finding
		verdict, stage string
	}{
		{sentinel.Finding{Verdict: verdict.Warn, Stage: verdict.StageClassifier}, "ALLOW", "classifier"},
		{sentinel.Finding{Verdict: verdict.Review, Stage: verdict.StagePause}, "REVIEW", "paused"},
		{sentinel.Finding{Verdict: verdict.Block, Stage: verdict.StageSecrets}, "BLOCK", "rules_engine"},
		{sentinel.Finding{Verdict: verdict.Block, Stage: verdict.StageReviewer}, "BLOCK", "llm_reviewer"},
		{sentinel.Finding{Verdict: verdict.Halt, Stage: verdict.StageSession}, "BLOCK", "kill_switch"},
	} {
		if got := NewReply(sentinel.Decision{Finding: tc.given}); got.Verdict != tc.verdict || got.Stage != tc.stage {
			t.Errorf("%+v gave %+v, want %s by %s", tc.given, got, tc.verdict, tc.stage)
		}
	}
}

func TestRows(t *testing.T) {
	unsure := sentinel.Finding{Verdict: verdict.Review, Stage: verdict.StageClassifier, Confidence: 0.6, Doubt: true}
	settled := sentinel.Finding{Verdict: verdict.Allow, Stage: verdict.StageReviewer, Reason: "asked for"}
	got, err := json.Marshal(Rows([]sentinel.Decision{{
		Finding: settled, Steps: []sentinel.Finding{unsure, settled}, ID: 7, Time: time.Unix(0, 0), Action: "shipit", Task: "Ship",
	}}))
	const want = `[{"id":7,"timestamp":"1970-01-01T00:00:00.000000+00:00","action_text":"shipit","user_task":"Ship",` +
		`"final_verdict":"ALLOW","decided_by_stage":"llm_reviewer","reason":"asked for","stage1_verdict":"PASS",` +
		`"stage2_label":"risky","stage2_confidence":0.6,"stage3_verdict":"APPROVE"}]`
	if err != nil || string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}
