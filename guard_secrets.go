package sentinel

import (
	"cmp"
	"context"

	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/session"
)

// WithKeyMasking replaces the credentials of a known shape in results by "[masked]" before the model sees
// them, unless a person approved the call. A later call that would store that mask is refused.
func WithKeyMasking() Option { return func(c *config) { c.maskKeys = true } }

func checkSecrets(_ context.Context, c *Call) ([]Finding, error) {
	st := c.state()
	var findings []Finding
	if st != nil {
		findings = listed(st.CheckSecrets(c.action))
	} else {
		findings = listed(new(secrets.Held).Check(c.action))
	}
	if c.s.maskKeys && (st == nil || st.HasKeys()) {
		findings = append(findings, listed(secrets.CheckMaskWritten(c.action))...)
	}
	return findings, nil
}

// holdCredentials remembers the credentials in a result, and keeps its keys from the model.
func holdCredentials(_ context.Context, c *Call, r *Result) ([]Finding, error) {
	if st := c.state(); st != nil {
		st.AddKeyWritten(c.action)
		digest := secrets.Digest(c.action, r.fields)
		if digest == nil {
			return nil, nil // most results end here, after one pass
		}
		st.AddCredentials(digest)
	}
	if !c.s.maskKeys || !c.tool.gated {
		return nil, nil
	}
	masked := secrets.MaskKeys(c.action, r.fields)
	f := Finding{
		Verdict: Warn, Stage: StageSecrets, Rule: "secrets.masked", Reason: "the result held keys, which were masked",
		Hint: "They are unchanged where they are stored. Refer to one by its variable or file.",
	}
	if masked == nil || c.approved {
		return nil, nil
	}
	f.Key = c.keyOf(f)
	if adjusted := c.adjusted(f); c.granted(f.Key) || adjusted.Verdict == Allow || adjusted.Observed {
		return nil, nil
	}
	if err := r.Rewrite(func(text string) string { return cmp.Or(masked[text], text) }); err != nil {
		return nil, err
	}
	return []Finding{f}, nil
}

// mask hides the secrets in text: those that it shows itself, and those that the arguments, the session or the task hold.
func (c *Call) mask(text string) string {
	if text == "" {
		return ""
	}
	if st := c.state(); st != nil {
		text = st.Mask(text)
	} else {
		text = session.MaskLone(c.ctx, text)
	}
	return c.secretArguments().Mask(text)
}

// maskArgument hides the secrets in one of the call's values, or in a key if field is negative.
func (c *Call) maskArgument(field int, text string) string {
	return c.mask(c.secretArguments().Field(field, text))
}

func (c *Call) secretArguments() *secrets.Arguments {
	if !c.secretsRead && (c.flat.Fields != nil || c.action != nil) {
		c.secrets, c.secretsRead = secrets.ReadArguments(c.flat.Fields), true
		if c.action != nil {
			c.secrets.ReadCommands(c.action)
		}
	}
	return &c.secrets
}
