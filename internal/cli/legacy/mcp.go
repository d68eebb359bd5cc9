package legacy

// ReviewAction holds the arguments of the review_action tool.
type ReviewAction struct {
	Action string  `json:"action_text" jsonschema:"the exact command, statement or action"`
	Task   *string `json:"user_task,omitempty" jsonschema:"what the user asked for"`
}

// RecentDecisions holds the arguments of the get_recent_decisions tool.
type RecentDecisions struct {
	Limit *int `json:"limit,omitempty" jsonschema:"how many decisions to return: 20 by default, and at most 1000"`
}

// A RecentReply wraps the rows as sentinel-mcp's framework does, since structured content must be an object.
type RecentReply struct {
	Rows []Row `json:"result"`
}
