// Package semconv names the attributes and metrics of gated calls.
package semconv

import "go.opentelemetry.io/otel/attribute"

// Scope is the instrumentation scope.
const Scope = "github.com/sentinel/sentinel"

// Sentinel's own attributes.
const (
	ToolName    attribute.Key = "tool.name"
	ArgsHash    attribute.Key = "tool.args.hash"
	AgentName   attribute.Key = "agent.name"
	SessionID   attribute.Key = "session.id"
	EgressHost  attribute.Key = "egress.host"
	DatasetURI  attribute.Key = "dataset.uri"
	Verdict     attribute.Key = "sentinel.verdict"
	Stage       attribute.Key = "sentinel.stage"
	Rule        attribute.Key = "sentinel.rule"
	Observed    attribute.Key = "sentinel.observed"
	ToolRan     attribute.Key = "sentinel.tool_ran"
	Compromised attribute.Key = "sentinel.session.compromised"
	Category    attribute.Key = "sentinel.finding.category"
	Certain     attribute.Key = "sentinel.finding.certain"
	FindingHash attribute.Key = "sentinel.finding.hash"
	ATLAS       attribute.Key = "sentinel.finding.atlas_id"
)

// Attributes from the OpenTelemetry GenAI and general conventions.
const (
	GenAIOperation    attribute.Key = "gen_ai.operation.name"
	GenAIProvider     attribute.Key = "gen_ai.provider.name"
	GenAIToolName     attribute.Key = "gen_ai.tool.name"
	GenAIToolType     attribute.Key = "gen_ai.tool.type"
	GenAIToolCallID   attribute.Key = "gen_ai.tool.call.id"
	GenAIArguments    attribute.Key = "gen_ai.tool.call.arguments"
	GenAIAgentName    attribute.Key = "gen_ai.agent.name"
	GenAIConversation attribute.Key = "gen_ai.conversation.id"
	ErrorType         attribute.Key = "error.type"
)

// The metrics.
const (
	Decisions = "sentinel.decisions"         // by verdict and stage
	Duration  = "sentinel.decision.duration" // by verdict and stage
	Findings  = "sentinel.findings"          // by category and certainty
)
