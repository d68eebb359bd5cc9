package sentinel

import (
	"context"

	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/internal/session"
)

func checkSecrets(_ context.Context, c *Call) ([]Finding, error) {
	if st := c.state(); st != nil {
		return listed(st.CheckSecrets(c.action)), nil
	}
	return listed(new(secrets.Held).Check(c.action)), nil
}

// holdCredentials remembers the credentials in a result.
func holdCredentials(_ context.Context, c *Call, r *Result) ([]Finding, error) {
	if st := c.state(); st != nil {
		st.AddCredentials(secrets.Digest(c.action, r.fields))
	}
	return nil, nil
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
	if !c.secretsRead && c.flat.Fields != nil {
		c.secrets, c.secretsRead = secrets.ReadArguments(c.flat.Fields), true
	}
	return &c.secrets
}
