package telemetry_test

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A collector decodes the OTLP that it is sent.
type collector struct {
	*httptest.Server

	mu       sync.Mutex
	requests map[string]string // the Authorization header, by path
	raw      []byte
	service  string
	spans    []*tracepb.Span
	metrics  map[string]*metricspb.Metric
}

func newCollector(t *testing.T) *collector {
	c := &collector{requests: map[string]string{}, metrics: map[string]*metricspb.Metric{}}
	c.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := c.receive(r); err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
	}))
	t.Cleanup(c.Close)
	return c
}

func (c *collector) receive(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests[r.URL.Path], c.raw = r.Header.Get("Authorization"), append(c.raw, body...)
	if strings.HasSuffix(r.URL.Path, "traces") {
		var data tracepb.TracesData
		err = proto.Unmarshal(body, &data)
		for _, resource := range data.ResourceSpans {
			c.service = attributes(resource.Resource.Attributes)["service.name"]
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
		return err
	}
	var data metricspb.MetricsData
	err = proto.Unmarshal(body, &data)
	for _, resource := range data.ResourceMetrics {
		for _, scope := range resource.ScopeMetrics {
			for _, m := range scope.Metrics {
				c.metrics[m.Name] = m
			}
		}
	}
	return err
}

// run runs the program, and stops the collector so that what it holds can be read.
func (c *collector) run(t *testing.T, env ...string) string {
	t.Helper()
	defer c.Close()
	return run(t, append(env, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL)...)
}

func (c *collector) span(t *testing.T, name string) *tracepb.Span {
	t.Helper()
	for _, span := range c.spans {
		if span.Name == name {
			return span
		}
	}
	t.Fatalf("no span %q", name)
	return nil
}

func attributes(list []*commonpb.KeyValue) map[string]string {
	m := map[string]string{}
	for _, kv := range list {
		m[kv.Key] = kv.Value.GetStringValue()
	}
	return m
}

func contains(t *testing.T, out string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(out, want) {
			t.Errorf("want %q in:\n%s", want, out)
		}
	}
}

func TestGatedCallsOnTheWire(t *testing.T) {
	c := newCollector(t)
	contains(t, c.run(t, "OTEL_SERVICE_NAME=named"), outcomes, "shutdown: <nil>")

	agent := c.span(t, "invoke_agent researcher")
	for tool, want := range map[string][3]string{ // verdict, stage and host
		"fetch_url":  {"allow", "rules", "papers.example"},
		"shell":      {"block", "rules"},
		"read_notes": {"halt", "scanner"},
		"save_notes": {"halt", "session"},
	} {
		span := c.span(t, "execute_tool "+tool)
		got := attributes(span.Attributes)
		if [3]string{got["sentinel.verdict"], got["sentinel.stage"], got["egress.host"]} != want ||
			got["tool.name"] != tool || got["gen_ai.tool.name"] != tool || got["gen_ai.operation.name"] != "execute_tool" ||
			got["agent.name"] != "researcher" || got["session.id"] != "s-1" || got["tool.args.hash"] == "" {
			t.Errorf("%s: attributes %v, want %v", tool, got, want)
		}
		if !bytes.Equal(span.ParentSpanId, agent.SpanId) {
			t.Errorf("%s is not under its agent", tool)
		}
	}
	if uri := attributes(c.span(t, "execute_tool load_data").Attributes)["dataset.uri"]; !strings.HasSuffix(uri, "train.csv") {
		t.Errorf("dataset.uri %q", uri)
	}
	for _, stage := range []string{"guards", "rules", "preflight", "scanner"} {
		c.span(t, "sentinel."+stage)
	}
	for _, name := range []string{"decisions", "decision.duration", "findings", "preflight.up", "preflight.request.duration", "telemetry.lost"} {
		if c.metrics["sentinel."+name] == nil {
			t.Errorf("no metric %s", name)
		}
	}
	if bytes.Contains(c.raw, []byte(private)) {
		t.Error("text from the task, an argument, a result or an error was exported")
	}
	if c.service != "named" {
		t.Errorf("service %q", c.service)
	}
}

func TestDynatrace(t *testing.T) {
	c := newCollector(t)
	c.run(t, "TEST_DYNATRACE="+c.URL+"/e/abc/", "OTEL_EXPORTER_OTLP_HEADERS=Authorization=other")
	if got := fmt.Sprint(c.requests); got != "map[/e/abc/api/v2/otlp/v1/metrics:Api-Token tok /e/abc/api/v2/otlp/v1/traces:Api-Token tok]" {
		t.Errorf("requests %s", got)
	}
	const delta = metricspb.AggregationTemporality_AGGREGATION_TEMPORALITY_DELTA
	if c.metrics["sentinel.decisions"].GetSum().GetAggregationTemporality() != delta ||
		c.metrics["sentinel.decision.duration"].GetHistogram().GetAggregationTemporality() != delta {
		t.Error("the temporality is not delta")
	}
	if c.service != "survey" {
		t.Errorf("service %q", c.service)
	}
}

func TestOff(t *testing.T) {
	const off = "setup: <nil>\nproviders: *global.tracerProvider *global.meterProvider\n"
	contains(t, run(t), off, outcomes)
	contains(t, newCollector(t).run(t, "OTEL_SDK_DISABLED=TRUE"), off)
	contains(t, newCollector(t).run(t, "OTEL_TRACES_EXPORTER=none", "OTEL_METRICS_EXPORTER=none"), off)
	contains(t, run(t, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+newCollector(t).URL+"/traces"), "*trace.TracerProvider *global.meterProvider")
}

func TestProgramsOwnProviderIsKept(t *testing.T) {
	c := newCollector(t)
	out := c.run(t, "TEST_OWN_TRACES=1")
	if strings.Contains(out, "own spans: 0") || len(c.spans) != 0 || len(c.metrics) == 0 {
		t.Errorf("%d spans and %d metrics were exported:\n%s", len(c.spans), len(c.metrics), out)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	contains(t, run(t, "OTEL_EXPORTER_OTLP_ENDPOINT=collector"), "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL", outcomes, "shutdown: <nil>")
	contains(t, newCollector(t).run(t, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"), `OTEL_EXPORTER_OTLP_PROTOCOL is "grpc"`)
	contains(t, run(t, "TEST_DYNATRACE=abc12345"), "Dynatrace URL")
}

func lostSpans(out string) int {
	match := regexp.MustCompile(`shutdown: telemetry: (\d+) spans`).FindStringSubmatch(out)
	if match == nil {
		return 0
	}
	n, _ := strconv.Atoi(match[1])
	return n
}

func TestEverySpanIsDeliveredOrCounted(t *testing.T) {
	healthy := newCollector(t)
	healthy.run(t)
	total := len(healthy.spans)

	for name, handler := range map[string]http.HandlerFunc{
		"refuses":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"is busy":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"rejects":  func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "\x0a\x02\x08\x01") }, // partial_success { rejected_spans: 1 }
		"hangs": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			out := run(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "TEST_DEADLINE=500ms", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=2")
			contains(t, out, outcomes, "telemetry is being lost")
			if lostSpans(out) != total {
				t.Errorf("want %d spans lost:\n%s", total, out)
			}
		})
	}

	c := newCollector(t)
	if lost := lostSpans(c.run(t, "OTEL_BSP_MAX_QUEUE_SIZE=2")); lost+len(c.spans) != total {
		t.Errorf("with a full queue, %d spans were lost and %d delivered, of %d", lost, len(c.spans), total)
	}
}

func TestSpansFollowTheExportersVariables(t *testing.T) {
	c := newCollector(t)
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := gzip.NewReader(r.Body)
		if err != nil || r.Header.Get("Content-Encoding") != "gzip" {
			t.Errorf("not compressed: %v", err)
			return
		}
		r.Body = body
		c.Config.Handler.ServeHTTP(w, r)
	}))
	defer secure.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, run(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+secure.URL+"/otlp/", "OTEL_EXPORTER_OTLP_CERTIFICATE="+authority,
		"OTEL_EXPORTER_OTLP_COMPRESSION=gzip", "OTEL_EXPORTER_OTLP_HEADERS=a=b, Authorization=Bearer%20all",
		"OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization=Bearer%20spans"), "shutdown: <nil>")
	secure.Close()
	if got := fmt.Sprint(c.requests); got != "map[/otlp/v1/metrics:Bearer all /otlp/v1/traces:Bearer spans]" || len(c.spans) == 0 {
		t.Errorf("%d spans in the requests %s", len(c.spans), got)
	}
}
