// Command support is a support agent with a team's own limits, and approvals that outlive it.
// Its model is a script, and its tools only print.
//
//	go run ./examples/support work     # waits, as the refund needs approval; kill it if you like
//	go run ./examples/support approve  # answers, from any process
//	go run ./examples/support work     # the refund runs, once
//
// SENTINEL_STORE names the SQLite file or the postgres:// URL. The default is support.db.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/sentinel/sentinel"
	"github.com/sentinel/sentinel/rules"
	"github.com/sentinel/sentinel/store"
)

//go:embed rules.yaml
var limits []byte

type order struct {
	ID string `json:"order"`
}

type refund struct {
	Order  string `json:"order"`
	Amount int    `json:"amount"`
}

type mail struct {
	To   string `json:"to"`
	Body string `json:"body"`
}

var (
	findOrder = sentinel.Gate(func(_ context.Context, o order) (refund, error) {
		return refund{o.ID, 900}, nil
	}, sentinel.Named("find_order"), sentinel.Lookup(), sentinel.TrustedResults())

	issueRefund = sentinel.Gate(func(_ context.Context, r refund) (string, error) {
		return fmt.Sprintf("refunded %d for %s", r.Amount, r.Order), nil
	}, sentinel.Named("refund"))

	sendEmail = sentinel.Gate(func(_ context.Context, m mail) (string, error) {
		return "mailed " + m.To, nil
	}, sentinel.Named("send_email"))
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 1 || args[0] != "work" && args[0] != "approve" {
		return errors.New("usage: support work|approve")
	}
	db, err := store.Open(ctx, cmp.Or(os.Getenv("SENTINEL_STORE"), "support.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	if args[0] == "approve" {
		return approveAll(ctx, db)
	}
	policy, err := rules.Parse("rules.yaml", limits)
	if err != nil {
		return err
	}
	s, err := sentinel.New(sentinel.WithPolicy(policy), sentinel.WithStore(db),
		sentinel.WithApprover(db.Approver(0, store.KeepPending(24*time.Hour))))
	if err != nil {
		return err
	}
	// The ticket's number is the session's id, so that any replica can take it up again.
	ctx, _ = s.NewSession(ctx, "Refund order A-1042, and tell accounts@acme.example.",
		sentinel.SessionID("ticket-77"), sentinel.Attribute("tenant", "acme"))
	return work(ctx)
}

func work(ctx context.Context) error {
	owed, err := findOrder(ctx, order{"A-1042"})
	if err != nil {
		return err
	}
	done, err := issueRefund(ctx, owed)
	if refusal, ok := errors.AsType[*sentinel.Refusal](err); ok && errors.Is(err, sentinel.ErrPending) {
		fmt.Printf("request %s waits: %s\n", refusal.Request, refusal.Reason)
	}
	for errors.Is(err, sentinel.ErrPending) { // a real service would end its turn here
		time.Sleep(time.Second)
		done, err = issueRefund(ctx, owed)
	}
	if err != nil {
		return err
	}
	fmt.Println(done)
	for _, to := range []string{"accounts@acme.example", "someone@elsewhere.example"} {
		sent, err := sendEmail(ctx, mail{to, done})
		if err != nil {
			sent = err.Error()
		}
		fmt.Println(sent)
	}
	return nil
}

func approveAll(ctx context.Context, db *store.Store) error {
	waiting, err := db.Approvals(ctx)
	if err != nil {
		return err
	}
	for _, request := range waiting {
		if err := db.Answer(ctx, request.ID, request.Decision.ArgsHash, true); err != nil {
			return err
		}
		fmt.Println("approved", request.Decision.Tool, request.Decision.Action)
	}
	return nil
}
