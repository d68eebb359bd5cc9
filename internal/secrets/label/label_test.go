package label

import (
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for want, names := range map[Label]string{
		Password:  "password DB_PASSWORD PGPASSWORD dbPass db.pwd Pwd new_password2 requirepass",
		Token:     "api_keys apiKey X-Api-Key API_KEY_2 client_secret SECRET_KEY_BASE Authorization",
		Maybe:     "ANTHROPIC_KEY pass auth GH_PAT",
		Code:      "pin card_pin cvv CVV2",
		Signature: "sig X-Amz-Signature",
		None:      "bypass compass secret_name next_page_token key monkey PUBLIC_KEY spin author config sha256 12345",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := Of(name); got != want {
				t.Errorf("Of(%q) = %d, want %d", name, got, want)
			}
		}
	}
}

func TestOfVariable(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "ANTHROPIC_KEY OPENAI_KEY GH_PAT DB_PASS GITHUB_TOKEN DATABASE_URL PGPASSWORD",
		false: "PWD OLDPWD PASS KEY CACHE_KEY SSH_KEY NEXT_TOKEN MAX_TOKENS token HOME",
	} {
		for name := range strings.FieldsSeq(names) {
			if OfVariable(name) != want {
				t.Errorf("OfVariable(%q) = %v", name, !want)
			}
		}
	}
}

func FuzzOf(f *testing.F) {
	f.Add("API_KEY_2")
	f.Fuzz(func(t *testing.T, name string) {
		if Of(name+"_password") != Password {
			t.Errorf("%q hides the ending", name)
		}
		OfVariable(name)
	})
}
