package sentinel

import (
	"context"

	"github.com/sentinel/sentinel/internal/provenance"
)

func checkProvenance(_ context.Context, c *Call) ([]Finding, error) {
	if st := c.state(); st != nil {
		return listed(st.CheckProvenance(c.action)), nil
	}
	return nil, nil
}

// provenanceOf returns what the session must remember of a result, as the tool gave it.
func (c *Call) provenanceOf(r *Result) provenance.Note {
	return provenance.Result(c.action, r.original, c.tool.trusted, r.passages, c.mask)
}
