// Package pgtest gives tests a real PostgreSQL server. Its caller must link the pgx driver, as package store does.
package pgtest

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

// A Cluster is a PostgreSQL server of the tests' own, on loopback.
type Cluster struct {
	bin, dir  string
	port      int
	databases atomic.Int64
}

var (
	running     Cluster
	startedOnce = sync.OnceValue(running.create)
)

// Start returns the server, which it starts the first time. It skips the test unless SENTINEL_TEST_POSTGRES is set.
func Start(t testing.TB) *Cluster {
	if os.Getenv("SENTINEL_TEST_POSTGRES") == "" {
		t.Skip("SENTINEL_TEST_POSTGRES does not name PostgreSQL's bin folder")
	}
	if err := startedOnce(); err != nil {
		t.Fatal(err)
	}
	return &running
}

// Stop ends the server, if there is one. TestMain calls it.
func Stop() {
	if running.dir != "" {
		_ = running.Control("stop", "immediate") // it may never have started
		os.RemoveAll(running.dir)
	}
}

func (c *Cluster) create() (err error) {
	c.bin = os.Getenv("SENTINEL_TEST_POSTGRES")
	if c.dir, err = os.MkdirTemp("", "sentinel-postgres"); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := exec.Command("chown", "nobody", c.dir).Run(); err != nil {
			return err
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	c.port = free.Addr().(*net.TCPAddr).Port
	free.Close()
	if err := c.run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"); err != nil {
		return err
	}
	return c.Control("start", "fast")
}

// Control runs pg_ctl: to start, stop or restart the server, in a shutdown mode.
func (c *Cluster) Control(action, mode string) error {
	settings := fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories=''", c.port)
	return c.run("pg_ctl", action, "-D", "data", "-l", "log", "-w", "-m", mode, "-o", settings)
}

func (c *Cluster) run(program string, args ...string) error {
	args = append([]string{filepath.Join(c.bin, program)}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"runuser", "-u", "nobody", "--"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = c.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// NewDatabase returns the URL of an empty schema, which is much quicker to make than a database.
func (c *Cluster) NewDatabase(t testing.TB) string {
	n := c.databases.Add(1)
	url := fmt.Sprintf("postgres://test@127.0.0.1:%d/postgres?sslmode=disable", c.port)
	db, err := sql.Open("pgx", url)
	if err == nil {
		defer db.Close()
		_, err = db.Exec(fmt.Sprint("CREATE SCHEMA test", n))
	}
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(url, "&search_path=test", n)
}
