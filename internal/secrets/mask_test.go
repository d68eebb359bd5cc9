package secrets

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sentinel/sentinel/internal/action/value"
)

// random returns n characters of a class, the same ones for the same seed.
func random(seed uint64, c class, n int) string {
	r := rand.New(rand.NewPCG(seed, 1))
	var out []byte
	for len(out) < n {
		if b := byte(r.IntN(128)); (c & alnum).has(b) {
			out = append(out, b)
		}
	}
	return string(out)
}

var (
	githubToken = "ghp" + "_" + random(1, alnum, 36)
	webToken    = "eyJ" + random(2, alnum, 30) + ".eyJ" + random(3, alnum, 40) + "." + random(4, alnum, 43)
	opaque      = random(5, alnum, 32)
	password    = "Tr0ub4dor" + "!x"
	keyLines    = []string{random(6, alnum, 64), random(7, alnum, 64), random(8, alnum, 64), random(9, alnum, 10) + "=="}
	keyBody     = strings.Join(keyLines, "\n")
	pemKey      = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + keyBody + "\n-----END RSA PRIVATE KEY-----\n"
)

func TestMaskFindsEveryShape(t *testing.T) {
	for _, s := range slices.Concat(shapes().byFirstByte[:]...) {
		for seed := range uint64(200) {
			token := s.prefix + random(seed, s.body, s.least)
			if s.issuer.is(jwt) {
				token = webToken
			}
			if !isGenerated(token[len(s.prefix):]) {
				continue
			}
			for _, around := range []string{"§", "use §.", `"a\n§"`, "x?q=a%20§&b", "pre_§ post", "a/§?b"} {
				text := strings.Replace(around, "§", token, 1)
				if got, want := Mask(text), strings.Replace(around, "§", Masked, 1); got != want {
					t.Fatalf("Mask(%q) = %q, want %q", text, got, want)
				}
			}
		}
	}
}

func TestMaskFindsTokensWithoutADigit(t *testing.T) {
	for seed := range uint64(2000) {
		if token := "ghp_" + random(seed, letter, 36); strings.Contains(Mask("use "+token), token) {
			t.Errorf("%s is not masked", token)
		}
	}
	if name := "github_pat_read_from_the_environment_or_else_from_the_keyring"; Mask(name) != name {
		t.Errorf("%s is masked", name)
	}
}

func TestMaskFindsNamedValues(t *testing.T) {
	tests := map[string][]string{
		password: {
			"DB_PASSWORD=§", "export PGPASSWORD='§'; psql", `{"password": "§", "user": "a"}`, `{\"password\":\"§\"}`,
			"password: §\r\nuser: a", "db.password = §", `password := "§"`, `'password' => '§'`, `env["DB_PASS"] = "§"`,
			"tool --password § run", "tool --password=§ run", "mysql -u root -p§ db", "mysql -p'§' db", "sshpass -p § ssh h",
			"docker login -u me -p § reg", "redis-cli -a § ping", "curl -u me:§ https://h", "postgres://me:§@db:5432/x",
			"DATABASE_URL=redis://:§@db", "Server=h;Pwd=§;Db=x", "<password>§</password>", "machine h login me password §",
			"ALTER USER a PASSWORD '§';", "The password is §.", `"note": "use password=§ there"`,
			"curl -uadmin:§ h", "curl -sSu 'admin:§' h", "curl --user=admin:§ h", "curl -d a=1 \\\n  -u a:§ h", `sh -c "curl -u a:§"; echo "b"`,
			"docker exec db mysql -uroot -p§ x", "/usr/bin/mysqldump -p§ x", "gh secret set A --body §", `gh secret set A -b"§" -R a/b`,
			"kubectl create secret generic a --from-literal=b=§", "vault kv put a/b c=§", "htpasswd -b f me §", "zip -P § a.zip b",
			"aws configure set aws_secret_access_key §", "npm config set //r.test/:_authToken §", "redis-cli config set requirepass §",
			"aws ssm put-parameter --name /a/db-password --value §", "ENV DB_PASSWORD §", "app:§@tcp(db:3306)/x",
			"CREATE USER a IDENTIFIED BY '§';", "alter user a identified with caching_sha2_password by '§'", "CREATE USER a IDENTIFIED BY §",
			`{"password":{"value":"§"}}`, "- name: DB_PASSWORD\n  value: §\n", `{"name": "API_TOKEN", "value": "§"}`,
			`{"password": {"type": "plain", "value": "§"}}`, "- value: §\n  name: DB_PASSWORD\n", `{"key": "API_TOKEN", "type": "plain", "value": "§"}`,
			`<input type="password" value="§">`, `page.fill("#password", "§")`, `["--password", "§"]`,
			"The password for the admin account is §, thanks", "my password is `§`", "the API key is §",
		},
		opaque: {
			`curl -H "Authorization: Bearer §" h`, "authorization: basic §", `{"Authorization":"Token §"}`, "X-Api-Key: §",
			"https://h/?a=1&access_token=§&b=2", "aws_secret_access_key = §", "clientSecret: § # prod", "STRIPE_KEY=§",
			"tool --api-key §", "https://§@github.com/a/b", `"auth": "§"`, "sent Bearer § today", "https://h/f?sv=2&sig=§&sp=r",
			"https://h/?X-Amz-Signature=§", "https://h/?key=§", "Cookie: a=1; session=§; b=2", "curl -b 'a=1; sid=§' h",
			"Set-Cookie: id=§; Path=/account; SameSite=Strict",
		},
		"swordfish":                       {"password: §", "PASSWORD=§ run", `"passphrase":"§"`},
		"correct horse battery":           {`password = "§"`},
		"a,Zq8xV2mK":                      {"DB_PASSWORD=§", "password: §\n"},
		"a(Zq8xV2mK":                      {"DB_PASSWORD=§ run"},
		"a&Zq8xV2mK":                      {"export DB_PASSWORD=§; run"},
		`a\&Zq8xV2mK`:                     {"DB_PASSWORD=§ make"},
		`a\(Zq8\!xV2mK`:                   {"echo DB_PASSWORD=§"},
		"ab/Zq8xV2mK":                     {"postgres://app:§@host/db", "https://app:§@host/a"},
		"12/Zq8xV2mK":                     {"postgres://app:§@host"},
		"4821":                            {"pin=§", "my PIN is §.", `{"cvv": §, "a": 1}`},
		"4111 1111 1111 1111":             {"card §, thanks"},
		"378282246310005":                 {"pay with §"},
		"078-05-1120":                     {"ssn §", "Ann,§,3"},
		"p@ss#1":                          {"mysql://me:§@db/x"},
		keyBody:                           {strings.Replace(pemKey, keyBody, "§", 1), "-----BEGIN PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n§\n-----END PRIVATE KEY-----"},
		strings.Join(keyLines, `\n`):      {`"private_key": "-----BEGIN PRIVATE KEY-----\n§\n-----END PRIVATE KEY-----\n"`},
		"services/T01/B02/" + opaque[:24]: {"https://hooks.slack.com/§"},
	}
	for secret, texts := range tests {
		for _, around := range texts {
			text := strings.Replace(around, "§", secret, 1)
			if got, want := Mask(text), strings.Replace(around, "§", Masked, 1); got != want {
				t.Errorf("Mask(%q) = %q, want %q", text, got, want)
			}
		}
	}
}

func TestMaskLeavesTheRest(t *testing.T) {
	for _, text := range []string{
		"", "git commit -m 'fix the token parser'", "mkdir -p build/out", "docker run -p 8080:80 -u 1000:1000 img", "ssh -p 2222 h",
		"git checkout 3f786850e387550fdab836ed7e6dc881de23001b", "pip install sk-learn-contrib-something-long", "PWD=/home/me",
		"TOKEN=$GITHUB_TOKEN", `PASSWORD="${DB_PASSWORD}"`, "token: ${{ secrets.TOKEN }}", "--password <password>", "API_KEY=your-api-key-here",
		"max_tokens=4096", "next_page_token=" + opaque, "secretName: tls-cert-2", "token = response.token", "password = getpass()",
		"password: string", `if password == "a1b2c3d4e5"`, "docker login --password-stdin reg", "psql --no-password mydb",
		"ssh://git@host/repo", "https://host:8443/a@b", "AKIA" + "IOSFODNN7EXAMPLE", "ghp" + "_" + strings.Repeat("x", 36),
		"Reset your password: click the link", "the password is required", "-----BEGIN PUBLIC KEY-----\n" + keyBody,
		"https://b/x?X-Amz-Credential=AKIA" + random(1, upper|digit, 16), "password=" + Masked,
		"mysql -p shop", "sshpass -f pw ssh -p 2222 h", "gh pr create --body Fixes-1234", "grep -r password src/auth2.go", "docker login -u me reg",
		"order 4111111111111111", `{"order_id": 4111111111111111}`, "id 4111111111111112", "0.4111111111111111", "2024-01-1234", "pin 13",
		"the file is identified by name", "signature: " + opaque, "http://localhost:3000/@vite/client", "gh secret set API_KEY < key.txt",
		"connect(password=pw,host=h)", "TOKEN=$(cat f1)", "name: LOG_LEVEL\nvalue: debug1234",
		"- name: LOG_LEVEL\n  value: debug1234\n- name: DB_PASSWORD\n", `[{"name": "API_TOKEN"}, {"name": "ZONE", "value": "west1234"}]`,
		`Token{Kind: word, Value: "west1234"}`, `PASSWORD=a\\;reboot`,
		// Masking must never hide a command from whoever approves it.
		`PASSWORD="$(shred notes)"`, "PASSWORD=`reboot`", "PASSWORD= reboot", `echo "password="; reboot; echo ""`,
		"# -----BEGIN PRIVATE KEY-----\nreboot\n# -----END PRIVATE KEY-----",
	} {
		if got := Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestMaskFindsAKeyBetweenLineNumbers(t *testing.T) {
	var numbered strings.Builder
	for line := range strings.Lines(pemKey) {
		numbered.WriteString("keys/id.pem:12:" + line)
	}
	got := Mask(numbered.String())
	if strings.Count(got, "keys/id.pem:12:"+Masked+"\n") != len(keyLines) {
		t.Errorf("got %s", got)
	}
}

const shortText = "go test -run TestGate ./internal/action"

var longText = strings.Repeat(`The service answers within two seconds, as the operators' handbook says: see https://docs.example.com/limits.
func (s *Server) handleRequest(ctx context.Context, req *Request) error { timeout := s.config.RequestTimeout }
{"id": 4211, "subject": "Quarterly review", "from": "dana@example.com", "read": false}
`, 200)

func TestCleanTextAllocatesNothing(t *testing.T) {
	for _, text := range []string{shortText, longText} {
		result := fields(text)
		if n := testing.AllocsPerRun(10, func() { Mask(text); Digest(nil, result) }); n != 0 {
			t.Errorf("%d clean bytes took %v allocations", len(text), n)
		}
	}
}

func BenchmarkMask(b *testing.B) {
	texts := [][2]string{{"short", shortText}, {"long", longText}}
	for _, unit := range []string{"token=", "token: ", `token="`, "sk-", "://", " -p", "-----BEGIN PRIVATE KEY-----", "password ", "eyJ.", "token=a:/", "curl ", "curl gh ", "password=a,", "a://b:c/", "cookie: a=b;", "4111 ", "value="} {
		texts = append(texts, [2]string{"repeated " + unit, strings.Repeat(unit, 1<<20/len(unit))})
	}
	for _, text := range texts {
		b.Run(text[0], func(b *testing.B) {
			b.SetBytes(int64(len(text[1])))
			for b.Loop() {
				Mask(text[1])
			}
		})
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{pemKey, "curl -u a:" + password + " x://a:b@c", `"token":\"` + webToken, "mysql -p'a' %41 <pass>"} {
		f.Add("password", seed)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		ReadArguments([]value.Field{{Name: name, Text: text}, {Item: true, Text: name}, {Item: true, Index: 1, Text: text}})
		if err := new(Held).Add(MessageDigest(text)); err != nil {
			t.Fatal(err)
		}
		var h Held
		_ = h.Add([]byte(name)) // most are damaged, and none may panic
		if err := h.Add(Digest(nil, fields(text))); err != nil {
			t.Fatal(err)
		}
		h.Check(tool("send", name, text))
		if got := h.Mask(text + " " + githubToken); strings.Contains(got, githubToken) {
			t.Errorf("the token survived: %q", got)
		}
	})
}

func TestMaskCrossesAnEscapedQuoteButNoCommand(t *testing.T) {
	for text, want := range map[string]string{
		`{"password":"Tr0ub\"4d\"or","user":"ann"}`: `{"password":"[masked]","user":"ann"}`,
		`PASSWORD="Tr0ub4dor\";reboot;"`:            `PASSWORD="[masked]\";reboot;"`,
		"PASSWORD=Tr0ub4dor&reboot":                 "PASSWORD=[masked]&reboot",
		"PASSWORD=Tr0ub4dor;python3 x":              "PASSWORD=[masked];python3 x",
		"PASSWORD=Tr0ub4dor|./Run1":                 "PASSWORD=[masked]|./Run1",
	} {
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

// Texts are strung together from the pieces that the finder looks for, which a fuzzer is slow to come upon.
func TestAnyMixOfPiecesIsMaskedWithoutLosingAToken(t *testing.T) {
	pieces := []string{
		"password", "DB_PASSWORD", "token", "cookie", "Cookie: ", "pin", "value", "api key", " is ", " for ", "identified by ", "IDENTIFIED WITH ",
		"curl ", "mysql ", "gh secret set ", "htpasswd -b ", " -u", " -p", " -b ", "--body", "set ", "://", "@", "@tcp(", "bearer ",
		" ", "=", ":", "/", `"`, "'", `\`, "\n", ",", ";", "&", "(", ")", "<", ">", "$", "%", "%41", ".", "`", "a", "4111", "078-05-1120",
		password, opaque, "-----BEGIN PRIVATE KEY-----", keyLines[0], "-----END",
	}
	h, r := holding(t, nil, "DB_PASSWORD="+password), rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		var text string
		for range 1 + r.IntN(8) {
			text += pieces[r.IntN(len(pieces))]
		}
		list := []value.Field{{Name: pieces[r.IntN(8)], Text: text}, {Name: "args", Item: true, Text: "curl"}, {Name: "args", Item: true, Index: 1, Text: text}}
		ReadArguments(list)
		if err := errors.Join(new(Held).Add(Digest(nil, list)), new(Held).Add(MessageDigest(text))); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got := h.Mask(text + " " + githubToken); strings.Contains(got, githubToken) || strings.Contains(got, password) {
			t.Fatalf("%q is shown as %q", text, got)
		}
	}
}
