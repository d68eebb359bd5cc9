package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	collectorpb "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	"google.golang.org/protobuf/proto"

	"github.com/sentinel/sentinel/internal/httpjson"
)

// A traceClient posts spans as OTLP over HTTP. The SDK's own links all of gRPC, which every hook
// process would then initialise.
type traceClient struct {
	url    string
	header http.Header
	http   *http.Client
}

func newTraceClient(cfg config) (*traceClient, error) {
	name, endpoint := otlpSetting("TRACES", "ENDPOINT")
	if !strings.Contains(name, "TRACES") {
		endpoint, _ = url.JoinPath(endpoint, "v1", "traces") // newConfig has parsed it
	}
	c := &traceClient{url: cmp.Or(cfg.tracesURL, endpoint), header: http.Header{}}
	for key, value := range cfg.headers {
		c.header.Set(key, value)
	}
	if name, list := otlpSetting("TRACES", "HEADERS"); cfg.headers == nil {
		for pair := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
			key, escaped, ok := strings.Cut(pair, "=")
			value, err := url.PathUnescape(escaped)
			if !ok || err != nil {
				return nil, fmt.Errorf("%s must look like name=value,name=value, with a %% written as %%25", name)
			}
			c.header.Set(strings.TrimSpace(key), strings.TrimSpace(value))
		}
	}
	c.header.Set("Content-Type", "application/x-protobuf")
	if _, compression := otlpSetting("TRACES", "COMPRESSION"); compression == "gzip" {
		c.header.Set("Content-Encoding", compression)
	}
	timeout := 10 * time.Second
	_, text := otlpSetting("TRACES", "TIMEOUT")
	if milliseconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		timeout = time.Duration(milliseconds) * time.Millisecond
	}
	certificates, err := traceCertificates()
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: certificates, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second}
	c.http = httpjson.Confine(&http.Client{Transport: transport, Timeout: timeout})
	return c, err
}

func traceCertificates() (*tls.Config, error) {
	cfg := &tls.Config{}
	if name, path := otlpSetting("TRACES", "CERTIFICATE"); path != "" {
		pem, err := os.ReadFile(path)
		if cfg.RootCAs = x509.NewCertPool(); !cfg.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s: %w", name, cmp.Or(err, errors.New("the file holds no PEM certificate")))
		}
	}
	if name, path := otlpSetting("TRACES", "CLIENT_CERTIFICATE"); path != "" {
		_, key := otlpSetting("TRACES", "CLIENT_KEY")
		pair, err := tls.LoadX509KeyPair(path, key)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	return cfg, nil
}

func (*traceClient) Start(context.Context) error { return nil }

func (c *traceClient) Stop(context.Context) error {
	c.http.CloseIdleConnections()
	return nil
}

// UploadTraces tries again while the endpoint is busy or out of reach, until the batch's deadline.
func (c *traceClient) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // on the wire, the same as an export request
	if err != nil {
		return err
	}
	if c.header.Get("Content-Encoding") == "gzip" {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(body); err != nil || w.Close() != nil {
			return err
		}
		body = packed.Bytes()
	}
	const attempts = 5
	for attempt := 1; ; attempt++ {
		wait, err := c.post(ctx, body, time.Second<<attempt+rand.N(time.Second))
		if wait == 0 || attempt == attempts {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

// post returns how long to wait before another attempt, or 0 if there is to be none.
func (c *traceClient) post(ctx context.Context, body []byte, backoff time.Duration) (time.Duration, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header = c.header.Clone()
	resp, err := c.http.Do(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return 0, err
	} else if err != nil {
		return backoff, err
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body) // the status says what became of the spans
	status := &httpjson.StatusError{Code: resp.StatusCode}
	switch resp.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		return max(backoff, time.Duration(seconds)*time.Second), status
	}
	if resp.StatusCode/100 != 2 {
		return 0, status
	}
	var outcome collectorpb.ExportMetricsServiceResponse // the replies to all signals are laid out alike
	if proto.Unmarshal(reply, &outcome) == nil && outcome.GetPartialSuccess().GetRejectedDataPoints() > 0 {
		return 0, fmt.Errorf("the endpoint rejected %d spans: %s", outcome.PartialSuccess.RejectedDataPoints, outcome.PartialSuccess.ErrorMessage)
	}
	return 0, nil
}
