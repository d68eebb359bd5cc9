package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sentinel/sentinel/internal/action/value"
	"github.com/sentinel/sentinel/internal/cli/mcp/registry"
	"github.com/sentinel/sentinel/internal/cli/safejson"
	"github.com/sentinel/sentinel/internal/secrets"
	"github.com/sentinel/sentinel/store"
)

// The limits on a body. The larger one is for a tool's arguments and result, and leaves room for JSON's escapes.
const (
	maxBody     = 4 << 20
	maxToolBody = value.MaxBytes + 16<<20
)

type object = map[string]any

// An endpoint returns what to send as JSON, within workTimeout.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), workTimeout)
	defer cancel()
	patientEndpoint(e).ServeHTTP(w, r.WithContext(ctx))
}

// A patientEndpoint is an endpoint that sets its own deadline.
type patientEndpoint endpoint

func (e patientEndpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if reply, err := e(r); err != nil {
		writeError(w, err)
	} else {
		writeJSON(w, http.StatusOK, reply)
	}
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // it fails only if the client has gone
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = safejson.Encode(w, reply) // likewise
}

// A statusError is a request's own fault.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

func refuse(status int, format string, args ...any) error {
	return &statusError{status, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

// writeError sends the one error format, which is sentinel-mcp's.
func writeError(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	switch own, ok := errors.AsType[*statusError](err); {
	case ok:
		status = own.status
	case errors.Is(err, store.ErrNotFound), errors.Is(err, registry.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, registry.ErrInvalid):
		status = http.StatusBadRequest
	case errors.Is(err, context.DeadlineExceeded):
		status = http.StatusGatewayTimeout
	}
	writeJSON(w, status, object{"detail": describe(err)})
}

// describe returns an error's text, short and without secrets.
func describe(err error) string {
	text, _ := value.Show(strings.TrimPrefix(err.Error(), "sentinel: "), 4<<10, secrets.Mask)
	return text
}

// A bodyRule says how much of a body to take, and how strictly.
type bodyRule struct {
	limit int64
	// lenient ignores unknown fields, as sentinel-mcp does.
	lenient bool
}

var (
	strictBody  = bodyRule{limit: maxBody}
	lenientBody = bodyRule{limit: maxBody, lenient: true}
	toolBody    = bodyRule{limit: maxToolBody}
)

// read decodes a request's JSON over into. An empty body changes nothing.
func (rule bodyRule) read(r *http.Request, into any) error {
	data, err := io.ReadAll(io.LimitReader(r.Body, rule.limit+1))
	if errors.Is(err, errBusy) {
		return err
	} else if err != nil {
		return refuse(http.StatusBadRequest, "the body can't be read: %v", err)
	} else if int64(len(data)) > rule.limit {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB", rule.limit>>20)
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if !rule.lenient {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(into)
	switch wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); {
	case ok && wrong.Field == "":
		return invalid("the body is a JSON %s, and must be an object", wrong.Value)
	case ok:
		return invalid("%s can't be a JSON %s", wrong.Field, wrong.Value)
	case err != nil:
		return invalid("the body is not the JSON that /docs describes: %s", strings.TrimPrefix(err.Error(), "json: "))
	case decoder.InputOffset() < int64(len(data)):
		return invalid("the body goes on after its JSON object")
	}
	return nil
}

// required refuses a field that is missing or blank.
func required(name, text string) error {
	if strings.TrimSpace(text) == "" {
		return invalid("%s is required", name)
	}
	return nil
}

// number returns a parameter of the query that is a whole number.
func number(r *http.Request, name string, unset int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return unset, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, invalid("%s must be a whole number, 0 or above", name)
	}
	return n, nil
}

// list keeps an empty list from being sent as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
