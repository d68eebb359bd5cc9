package sentinel

import (
	"context"

	"github.com/sentinel/sentinel/internal/secrets"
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

// maskArgument hides the secrets in one of the call's values, or in a key if field is negative.
func (c *Call) maskArgument(field int, text string) string {
	if text = c.mask(text); field < 0 {
		return text
	}
	return secrets.MaskField(c.flat.Fields[field].Name, text)
}
