// Package httpjson exchanges JSON with a service that Sentinel holds a credential for.
// Replies are bounded, redirects are never followed, and no error holds the credential.
package httpjson

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// MaxReply is the size of the largest reply that is read.
const MaxReply = 16 << 20

// A Client sends requests. Its zero value is ready, and it is safe for concurrent use.
type Client struct {
	// HTTP sends the requests. Nil means [http.DefaultClient].
	HTTP *http.Client
	// Header is sent with every request. Its values are treated as secrets.
	Header http.Header
}

// Get decodes the reply from address into out. A status other than 2xx gives a [*StatusError].
func (c Client) Get(ctx context.Context, address string, out any) error {
	return c.do(ctx, http.MethodGet, address, nil, out)
}

// Post sends in as JSON, and reads the reply as Get does. A nil out discards it.
func (c Client) Post(ctx context.Context, address string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return c.do(ctx, http.MethodPost, address, body, out)
}

func (c Client) do(ctx context.Context, method, address string, body []byte, out any) error {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the service's URL is not valid")
	}
	req.Header.Set("Accept", "application/json")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, values := range c.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	if err := c.exchange(req, out); err != nil {
		// The user and query parts of a URL may hold a credential.
		return fmt.Errorf("%s %s%s: %w", method, req.URL.Host, req.URL.EscapedPath(), Explain(err))
	}
	return nil
}

func (c Client) exchange(req *http.Request, out any) error {
	resp, err := Confine(c.HTTP).Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()

	data, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		password, _ := req.URL.User.Password()
		secrets := []string{password}
		for name := range c.Header {
			secrets = append(secrets, c.Header[name]...)
		}
		status := NewStatusError(resp.StatusCode, string(data), secrets...)
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		status.RetryAfter = time.Duration(seconds) * time.Second
		return status
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the reply is over the limit of %d MiB", tooLarge.Limit>>20)
	}
	if err != nil || out == nil {
		return err
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) {
		return errors.New(webPage)
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("the reply is not the JSON that was expected: %w", err)
	}
	return nil
}

// Confine returns a copy of client, which may be nil, that reads at most [MaxReply] bytes of a
// reply and follows no redirect: net/http would hand the body and custom key headers to the new host.
func Confine(client *http.Client) *http.Client {
	confined := *cmp.Or(client, http.DefaultClient)
	confined.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	confined.Transport = bounded{cmp.Or(confined.Transport, http.DefaultTransport)}
	return &confined
}

type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.RoundTripper.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, MaxReply)
	}
	return resp, err
}

// BaseURL checks that raw is an HTTP or HTTPS URL that a path can be appended to,
// and returns it without a final slash.
func BaseURL(raw string) (string, error) {
	raw = strings.TrimRight(strings.TrimSpace(raw), "/")
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(raw, "?#") {
		return "", errors.New("the base URL must look like http://host:port or https://host/path, with no query")
	}
	return raw, nil
}

// A StatusError is a reply with a status other than 2xx.
type StatusError struct {
	Code int
	// Message is the start of the reply, on one line.
	Message string
	// RetryAfter is the wait that the service asked for, or 0.
	RetryAfter time.Duration
}

// NewStatusError describes a reply, leaving out any of the secrets that it echoes.
// A secret may start with a scheme, as in "Bearer TOKEN".
func NewStatusError(code int, reply string, secrets ...string) *StatusError {
	for _, secret := range secrets {
		if words := strings.Fields(secret); len(words) > 0 {
			reply = strings.ReplaceAll(reply, words[len(words)-1], "[masked]")
		}
	}
	if strings.HasPrefix(strings.TrimSpace(reply), "<") {
		reply = webPage
	}
	const maxMessage = 300
	reply = strings.ToValidUTF8(reply[:min(len(reply), maxMessage)], "")
	words := strings.FieldsFunc(reply, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) })
	return &StatusError{Code: code, Message: strings.Join(words, " ")}
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code))
	switch {
	case e.Code/100 == 3:
		return text + ": redirects are not followed, so configure the final URL"
	case e.Message != "":
		return text + ": " + e.Message
	}
	return text
}

// Temporary reports whether the same request may succeed later.
func (e *StatusError) Temporary() bool {
	return e.Code == http.StatusRequestTimeout || e.Code == http.StatusConflict ||
		e.Code == http.StatusTooManyRequests || e.Code >= 500
}
