package proxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// stopWithin is how long a program gets to end after its input does, and again after a signal.
const stopWithin = 2 * time.Second

// A pipe is a connection with a message on each line.
type pipe struct {
	in  io.Reader
	out io.Writer
	end func() error

	writing sync.Mutex
}

// startProgram returns the pipe to a new child process. Closing it ends the program, and returns how it ended.
func startProgram(cmd *exec.Cmd) (connection, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &pipe{in: output, out: input, end: sync.OnceValue(func() error {
		_ = input.Close() // the program may be gone
		// Either fails if the program has ended, and the first always does on Windows.
		defer time.AfterFunc(stopWithin, func() { _ = cmd.Process.Signal(syscall.SIGTERM) }).Stop()
		defer time.AfterFunc(2*stopWithin, func() { _ = cmd.Process.Kill() }).Stop()
		return cmd.Wait()
	})}, cmd.Start()
}

func (c *pipe) read(from *peer) error {
	return eachLine(c.in, func(line []byte) { from.receive(line, jsonrpc.ID{}) })
}

func (c *pipe) write(ctx context.Context, _ *peer, m message) error {
	line := m.line()
	c.writing.Lock()
	defer c.writing.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	_, err := c.out.Write(line)
	return err
}

func (c *pipe) close() error { return c.end() }

// eachLine reads r to its end. Of a line that is over maxMessage, take gets only enough to see that it is.
func eachLine(r io.Reader, take func([]byte)) error {
	const size = 64 << 10
	buffered := bufio.NewReaderSize(r, size)
	for line := []byte(nil); ; {
		part, err := buffered.ReadSlice('\n')
		if len(line) < maxMessage+size {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		take(line)
		if line = nil; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
