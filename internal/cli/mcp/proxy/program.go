package proxy

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// stopWithin is how long a program gets to end after its input does, and again after a signal.
const stopWithin = 2 * time.Second

// A program is the transport to a server that is a child process. The SDK's own ends at a message
// over 16 MiB and at a line that is no message, such as the banner that many servers print.
type program struct{ cmd *exec.Cmd }

func (p program) Connect(ctx context.Context) (mcp.Connection, error) {
	input, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	messages, filtered := io.Pipe()
	go func() { filtered.CloseWithError(keepMessages(filtered, output, p.cmd.Stderr)) }()
	return (&mcp.IOTransport{Reader: messages, Writer: &programInput{input, p.cmd}, MaxLineLength: 2 * MaxMessage}).Connect(ctx)
}

// keepMessages copies the lines that are JSON-RPC messages, and writes the others to noise.
func keepMessages(messages io.Writer, output io.Reader, noise io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(make([]byte, 64<<10), MaxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if !bytes.HasPrefix(line, []byte("{")) || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
			fmt.Fprintf(noise, "%s\n", line)
		} else if _, err := messages.Write(append(slices.Clip(line), '\n')); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read a message of up to %d MiB: %w", MaxMessage>>20, err)
	}
	return nil
}

// Closing a programInput ends the program, and returns how it ended.
type programInput struct {
	io.WriteCloser
	cmd *exec.Cmd
}

func (p *programInput) Close() error {
	_ = p.WriteCloser.Close() // the program may be gone
	// Either fails if the program has ended, and the first always does on Windows.
	defer time.AfterFunc(stopWithin, func() { _ = p.cmd.Process.Signal(syscall.SIGTERM) }).Stop()
	defer time.AfterFunc(2*stopWithin, func() { _ = p.cmd.Process.Kill() }).Stop()
	return p.cmd.Wait()
}
