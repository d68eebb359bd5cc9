package session

import (
	"context"
)

// An Inquiry is what the store's approver tells a call beside its answer.
type Inquiry struct {
	// Request is the id under which a person is asked.
	Request string
	// AnsweredBefore is set where the answer was waiting for the call. It is good for one run.
	AnsweredBefore bool
}

type inquiryKey struct{}

// WithInquiry returns the context for an approver, and what that may fill in.
func WithInquiry(ctx context.Context) (context.Context, *Inquiry) {
	inquiry := new(Inquiry)
	return context.WithValue(ctx, inquiryKey{}, inquiry), inquiry
}

// InquiryIn returns the inquiry of ctx, or one that nobody reads.
func InquiryIn(ctx context.Context) *Inquiry {
	if inquiry, ok := ctx.Value(inquiryKey{}).(*Inquiry); ok {
		return inquiry
	}
	return new(Inquiry)
}

type hostCallKey struct{}

// WithHostCall names the one call that a hook is asked about. A host gives it to each hook that is installed.
func WithHostCall(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, hostCallKey{}, id)
}

// HostCall returns what [WithHostCall] was given, or "".
func HostCall(ctx context.Context) string {
	id, _ := ctx.Value(hostCallKey{}).(string)
	return id
}
