package server

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sentinel/sentinel/internal/pgtest"
)

func pending(call object) object {
	call["pending"] = true
	return call
}

func TestAPendingCallRunsOnceAfterARestart(t *testing.T) {
	announced := make(chan string, 4)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request struct{ ID string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		announced <- request.ID
	}))
	defer chat.Close()
	t.Setenv("SENTINEL_WEBHOOK", chat.URL)
	first := start(t)
	first.do("POST /sessions", object{"id": "s", "task": "Tidy up"})
	call := pending(in("s", shell("git reset --hard")))
	id := first.do("POST /check", call).want("allowed", false).at("pending")
	first.do("POST /check", call).want("pending", id)
	if got := <-announced; got != id || len(announced) > 0 {
		t.Errorf("the webhook heard of %s and %d more, want %v alone", got, len(announced), id)
	}
	must(t, first.halt())

	f := start(t, func(cfg *Config) { cfg.Home = first.cfg.Home })
	state := fmt.Sprint("GET /approvals/", id)
	f.do(state, nil).want("waiting", true)
	f.do("GET /approvals/another", nil).want("waiting", false)
	f.answerFirst(object{"approve": true})
	f.do(state, nil).want("waiting", false, "approved", true, "decision", nil)
	f.do("POST /check", call).want("allowed", true)
	f.do(state, nil).want("decision.verdict", "allow")

	f.do("POST /check", call).want("allowed", false)
	f.answerFirst(object{"approve": false, "reason": "Stash it first."})
	f.do("POST /check", call).want("allowed", false, "pending", nil).wantText(200, "Stash it first.")
}

func TestTwoReplicasOnPostgreSQL(t *testing.T) {
	t.Setenv("SENTINEL_STORE", pgtest.Start(t).NewDatabase(t))
	one, two := start(t), start(t)
	one.do("POST /sessions", object{"id": "s", "task": "Tidy up"})
	call := pending(in("s", shell("git reset --hard")))
	stopped := one.do("POST /check", call)
	two.answerFirst(object{"approve": true})
	var ran atomic.Int32
	var wg sync.WaitGroup
	for _, replica := range []*fixture{one, two, one, two} {
		wg.Go(func() {
			if replica.do("POST /check", call).at("allowed") == true {
				ran.Add(1)
			}
		})
	}
	if wg.Wait(); ran.Load() != 1 {
		t.Errorf("one approval let %d calls run", ran.Load())
	}
	one.do(fmt.Sprint("GET /approvals/", stopped.at("pending")), nil).want("approved", true, "decision.verdict", "allow")

	two.do("POST /grants", object{"decision": stopped.at("decision.id"), "scope": "session"})
	one.do("POST /check", call).want("allowed", true)
	one.do("POST /pause", nil)
	two.do("GET /status", nil).want("paused", true)
	two.do("POST /resume", nil)
	two.do("POST /inspect", object{"session": "s", "tool": "fetch", "result": injection})
	one.do("POST /check", in("s", shell("ls"))).want("decision.verdict", "halt")
	one.do("GET /sessions/s/timeline?limit=1", nil).want("timeline.0.verdict", "halt")

	ctx, _ := one.libraryAgent("program", "Tidy up")
	outcome := two.ask(ctx, "git push --force origin main")
	inbox := two.waiting()
	last := fmt.Sprint("approvals.", inbox.at("approvals.#").(float64)-1)
	two.do(fmt.Sprint("POST /approvals/", inbox.at(last+".id")), object{"approve": true, "args_hash": inbox.at(last + ".decision.args_hash")})
	must(t, <-outcome)
}

func TestGrants(t *testing.T) {
	f := start(t)
	const push = "git push --force origin topic"
	id := f.review(push).at("log_id")
	f.do(fmt.Sprint("GET /decisions/", id, "/grants"), nil).want("offers.0.in_force", false, "offers.1.grant", nil).wantText(200, "belongs to no session")
	f.try("POST /grants", object{"decision": id, "scope": "forever"}).wantText(422, "unknown scope")
	f.do("POST /grants", object{"decision": id}).want("grant.scope", "once", "session_reset", false)
	f.review(push).want("verdict", "ALLOW")
	f.review(push).want("verdict", "REVIEW")

	revoke := fmt.Sprint("DELETE /grants/", f.do("POST /grants", object{"decision": id, "scope": "always"}).at("grant.id"))
	f.do("GET /grants", nil).want("grants.#", 1, "grants.0.subject", push)
	f.do(revoke, nil)
	f.try(revoke, nil).wantText(404, "revoked already")
	f.try("POST /grants", object{"decision": f.review("rm -rf /").at("log_id")}).wantText(422, "no grant lifts")
}

func TestAPauseHoldsOnlyItsScope(t *testing.T) {
	f := start(t)
	f.do("POST /sessions", object{"id": "a", "task": "Help", "agent": "support", "attributes": object{"tenant": "acme"}}).want("attributes.tenant", "acme")
	f.do("POST /sessions", object{"id": "b", "task": "Help", "agent": "sales"})
	check := func(session string) reply { return f.do("POST /check", pending(in(session, shell("ls")))) }
	for _, scope := range []object{{"tenant": "acme"}, {"agent": "support"}} {
		f.do("POST /pause", scope).want("paused", false, "pauses.0", scope)
		check("a").want("allowed", false, "decision.stage", "pause")
		check("b").want("allowed", true)
		f.do("GET /approvals", nil).want("approvals.#", 1)
		f.do("POST /resume", scope).want("pauses.#", 0)
		f.do("GET /approvals", nil).want("approvals.#", 0)
		check("a").want("allowed", true)
	}
	f.do("POST /pause", nil)
	f.review("rm -rf /").want("verdict", "BLOCK")
}

func TestAClosedSessionForgetsNothing(t *testing.T) {
	f := start(t)
	f.do("POST /sessions", object{"id": "s", "task": "Sum up the page"})
	f.do("POST /inspect", object{"session": "s", "tool": "fetch", "call_id": "call_1", "result": "A fine page.", "attributes": object{"user": "ana"}})
	f.do("POST /sessions/s/close", nil)
	eventually(t, "its memory is freed", func() bool {
		runtime.GC()
		_, held := f.engine.Session("s")
		return !held
	})
	f.do("POST /check", in("s", shell("ls"))).want("decision.task", "Sum up the page", "decision.attributes.user", "ana")
}

func TestAPauseThatIsNotStoredIsNotMade(t *testing.T) {
	f := start(t)
	db, err := sql.Open("sqlite", f.cfg.Home.Store())
	must(t, err)
	defer db.Close()
	_, err = db.Exec("CREATE TRIGGER full BEFORE INSERT ON sentinel_entries BEGIN SELECT RAISE(FAIL, 'no room'); END")
	must(t, err)
	f.try("POST /pause", nil).wantText(500, "no room")
	f.do("GET /overview", nil).want("paused", false)
	f.review("ls").want("verdict", "ALLOW")
}
