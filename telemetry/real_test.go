package telemetry_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const collectorConfig = `
receivers: {otlp: {protocols: {http: {endpoint: %q}}}}
exporters: {file: {path: %q}}
service:
  telemetry: {metrics: {level: none}}
  pipelines:
    traces: {receivers: [otlp], exporters: [file]}
    metrics: {receivers: [otlp], exporters: [file]}
`

// startCollector returns a real Collector's URL, and a function that stops it and returns what it took in, as JSON.
func startCollector(t *testing.T) (url string, stop func() string) {
	program := os.Getenv("SENTINEL_TEST_COLLECTOR")
	if program == "" {
		t.Skip("SENTINEL_TEST_COLLECTOR is not set")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(free.Close())
	address, config, output := free.Addr().String(), filepath.Join(t.TempDir(), "config.yaml"), filepath.Join(t.TempDir(), "out.json")
	check(os.WriteFile(config, fmt.Appendf(nil, collectorConfig, address, output), 0o600))
	cmd := exec.CommandContext(t.Context(), program, "--config", config)
	cmd.Stderr = t.Output()
	check(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			check(conn.Close())
			break
		} else if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
	return "http://" + address, func() string {
		check(cmd.Process.Signal(os.Interrupt))
		check(cmd.Wait())
		data, err := os.ReadFile(output)
		check(err)
		return string(data)
	}
}

func TestRealCollector(t *testing.T) {
	for _, compression := range []string{"none", "gzip"} {
		t.Run(compression, func(t *testing.T) {
			url, stop := startCollector(t)
			contains(t, run(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+url, "OTEL_EXPORTER_OTLP_COMPRESSION="+compression), outcomes, "shutdown: <nil>")
			got := stop()
			contains(t, got, `"name":"invoke_agent researcher"`, `"name":"execute_tool shell"`, `"name":"sentinel.decisions"`,
				`{"key":"sentinel.verdict","value":{"stringValue":"block"}}`)
			if strings.Contains(got, private) {
				t.Error("text from the task, an argument, a result or an error was exported")
			}
		})
	}
}
