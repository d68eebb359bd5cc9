package httpjson

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"
)

const webPage = "a web page came in place of the API's answer"

// Explain puts a failure of the network into plain words. The result still matches err.
func Explain(err error) error {
	_, unknownHost := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return explained{err, "no answer came in time"}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return explained{err, "the connection was closed before an answer came"}
	case errors.Is(err, syscall.ECONNREFUSED):
		return explained{err, "nothing listens at that address"}
	case unknownHost:
		return explained{err, "the host's name can't be found"}
	}
	return err
}

type explained struct {
	cause error
	words string
}

func (e explained) Error() string { return e.words }
func (e explained) Unwrap() error { return e.cause }
