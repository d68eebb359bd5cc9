package sentinel

import (
	"cmp"
	"context"
	"fmt"
)

// A Guard judges calls before they run. The built-in checks are guards too, and the most
// severe finding of all decides, so a guard can stop a call and never lift a stop.
type Guard interface {
	// Check returns what it has against the call, if anything. It is called concurrently.
	// An error or a panic blocks the call.
	Check(ctx context.Context, call *Call) ([]Finding, error)
}

// A GuardFunc is a function that is a [Guard].
type GuardFunc func(ctx context.Context, call *Call) ([]Finding, error)

// Check calls f.
func (f GuardFunc) Check(ctx context.Context, call *Call) ([]Finding, error) { return f(ctx, call) }

// A ResultGuard inspects what tools return, before the model sees it.
type ResultGuard interface {
	// Inspect may rewrite the result. A Review or a Block withholds it, as does an error or a
	// panic, and a Halt also compromises the session. It is called concurrently.
	Inspect(ctx context.Context, call *Call, result *Result) ([]Finding, error)
}

// A ResultGuardFunc is a function that is a [ResultGuard].
type ResultGuardFunc func(ctx context.Context, call *Call, result *Result) ([]Finding, error)

// Inspect calls f.
func (f ResultGuardFunc) Inspect(ctx context.Context, call *Call, result *Result) ([]Finding, error) {
	return f(ctx, call, result)
}

// WithGuard adds a guard for every call.
func WithGuard(g Guard) Option {
	return func(c *config) {
		if orNil(g) != nil {
			c.guards = append(c.guards, g)
		}
	}
}

// WithResultGuard adds a guard for every result.
func WithResultGuard(g ResultGuard) Option {
	return func(c *config) {
		if orNil(g) != nil {
			c.resultGuards = append(c.resultGuards, g)
		}
	}
}

// GuardArgs adds a guard that takes one tool's arguments in their own type. Arguments of
// another type block the call.
func GuardArgs[In any](check func(ctx context.Context, args In) (Finding, error)) ToolOption {
	guard := GuardFunc(func(ctx context.Context, c *Call) ([]Finding, error) {
		args, ok := c.args.(In)
		if !ok && c.args != nil {
			return nil, fmt.Errorf("it takes %T, and the arguments are %T", args, c.args)
		}
		f, err := check(ctx, args)
		return []Finding{f}, err
	})
	return func(t *tool) { t.guards = append(t.guards, guard) }
}

// GuardResult adds a guard that takes one tool's result in its own type, and returns what the
// model may see in its place. A result of another type is withheld.
func GuardResult[Out any](inspect func(ctx context.Context, result Out) (Out, Finding, error)) ToolOption {
	guard := ResultGuardFunc(func(ctx context.Context, _ *Call, r *Result) ([]Finding, error) {
		out, ok := r.value.(Out)
		if !ok && r.value != nil {
			return nil, fmt.Errorf("it takes %T, and the result is %T", out, r.value)
		}
		out, f, err := inspect(ctx, out)
		if err == nil {
			err = r.set(out, r.err)
		}
		return []Finding{f}, err
	})
	return func(t *tool) { t.resultGuards = append(t.resultGuards, guard) }
}

// ask takes the findings of one guard. If the guard fails, that is its finding.
func (c *Call) ask(guard func() ([]Finding, error)) {
	findings, err := shielded(guard)
	for _, f := range findings {
		if f.Stage == "" {
			f.Stage, f.Rule = StageGuard, cmp.Or(f.Rule, "guard")
			f.Reason = cmp.Or(f.Reason, "a guard objects to it")
		}
		f.Verdict, f.Lifted = min(f.Verdict, Halt), false
		c.add(f)
	}
	if err != nil {
		c.cause = err
		c.add(Finding{
			Verdict: Block, Stage: StageGuard, Rule: "guard.failed",
			Reason: "a check failed, so the call can't be vouched for: " + err.Error(),
		})
	}
}

// shielded turns a panic into an error.
func shielded[T any](f func() (T, error)) (_ T, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("it panicked: %v", r)
		}
	}()
	return f()
}
