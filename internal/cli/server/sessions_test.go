package server

import (
	"database/sql"
	"os"
	"testing"
)

func TestChangeThatIsNotStoredIsAnError(t *testing.T) {
	f := start(t)
	f.do("POST /sessions", object{"id": "chat", "task": "Read the page"})
	files := f.engine.Store.Files()
	db, err := sql.Open("sqlite", files[0])
	must(t, err)
	defer db.Close()
	_, err = db.Exec("CREATE TRIGGER full BEFORE UPDATE ON sentinel_sessions BEGIN SELECT RAISE(FAIL, 'no room'); END")
	must(t, err)
	must(t, os.Remove(files[len(files)-1])) // the spool
	f.try("POST /sessions/chat/compromise", object{"reason": "a poisoned page"}).wantText(500, "no room")
	f.try("POST /sessions/chat/messages", object{"text": "Go on"}).wantText(500, "no room")
}
