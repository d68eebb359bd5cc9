package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/sentinel/sentinel/internal/secrets"
)

// maxMessage is above the 32 MiB that can be scanned.
const maxMessage = 48 << 20

// A message is a request, a notification or a reply. The SDK's reader is not used, as it
// ends a connection at the first thing that it can't read.
type message struct {
	id     jsonrpc.ID
	method string          // empty in a reply
	body   json.RawMessage // the params or the result
	// err is a reply's error, or else why the message can't be read.
	err error
}

// readMessage returns false for a line that was not meant as a message, such as a banner or a log entry.
func readMessage(data []byte) (m message, ok bool) {
	fields := fieldsOf(data)
	m.id, m.method = idIn(fields, "id"), get[string](fields, "method")
	tooLong, failed := len(data) > maxMessage, fields["error"] != nil && string(fields["error"]) != "null"
	isReply := m.method == "" && (fields["result"] != nil || failed || len(fields) == 2 && m.id.IsValid())
	switch {
	case fields["jsonrpc"] == nil && !tooLong, m.method == "" && !isReply, isLogEntry(fields, m):
		return m, false
	case tooLong:
		m.err = failure(jsonrpc.CodeInternalError, "the message is over the limit of %d MiB", maxMessage>>20)
	case !json.Valid(data):
		m.err = failure(jsonrpc.CodeParseError, "the message is not valid JSON")
	case !isReply:
		m.body = fields["params"]
	case failed:
		m.err = readError(fields["error"])
	case fields["result"] == nil:
		m.err = failure(jsonrpc.CodeInternalError, "the reply has no result")
	default:
		m.body = fields["result"]
	}
	return m, true
}

// isLogEntry reports whether a line only tells of a message: it has fields of its own, and is not complete as one.
func isLogEntry(fields object, m message) bool {
	for key := range fields {
		if slices.Contains([]string{"jsonrpc", "id", "method", "params", "result", "error"}, key) {
			continue
		}
		if !m.id.IsValid() {
			return !strings.HasPrefix(m.method, "notifications/")
		}
		return m.method == "" && fieldsOf(fields["result"]) == nil && fieldsOf(fields["error"]) == nil
	}
	return false
}

// idIn gives an id that is not valid where the field is missing, null or of another type.
func idIn(o object, key string) jsonrpc.ID {
	id, _ := jsonrpc.MakeID(get[any](o, key))
	return id
}

// readError keeps an error that is not in JSON-RPC's form as the data of one that is.
func readError(raw json.RawMessage) *jsonrpc.Error {
	wire := new(jsonrpc.Error)
	if json.Unmarshal(raw, wire) != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the request failed", Data: raw}
	}
	return wire
}

// line returns the message as one line, with its body as it was written.
func (m message) line() []byte {
	out := append(make([]byte, 0, len(m.body)+128), `{"jsonrpc":"2.0"`...)
	add := func(key string, raw []byte) { out = append(append(out, `,"`+key+`":`...), raw...) }
	if m.id.IsValid() || m.method == "" {
		add("id", encode(m.id.Raw()))
	}
	switch {
	case m.method != "":
		if add("method", encode(m.method)); m.body != nil {
			add("params", m.body)
		}
	case m.err != nil:
		add("error", encode(wireError(m.err)))
	default:
		add("result", m.body)
	}
	for _, end := range []string{"\n", "\r"} { // in valid JSON they are only layout
		if bytes.Contains(out, []byte(end)) {
			out = bytes.ReplaceAll(out, []byte(end), []byte(" "))
		}
	}
	return append(out, "}\n"...)
}

func wireError(err error) *jsonrpc.Error {
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return wire
	}
	return failure(jsonrpc.CodeInternalError, "%s", secrets.Mask(err.Error()))
}

func failure(code int64, format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: "sentinel: " + fmt.Sprintf(format, args...)}
}

func (m message) isCall() bool { return m.method != "" && m.id.IsValid() }
