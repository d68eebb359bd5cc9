package telemetry

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/sentinel/sentinel/internal/tenant"
)

// An Option changes what [Setup] does.
type Option func(*config) error

type config struct {
	service         string
	logger          *slog.Logger
	traces, metrics bool
	// These replace the variables for the endpoint and the headers.
	tracesURL     string
	headers       map[string]string
	metricOptions []otlpmetrichttp.Option
}

// WithServiceName names the service where OTEL_SERVICE_NAME does not. The default is the program's name.
func WithServiceName(name string) Option {
	return func(c *config) error { c.service = name; return nil }
}

// WithLogger sets where losses are logged. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(c *config) error { c.logger = logger; return nil }
}

// WithDynatrace exports to a Dynatrace environment, such as https://abc12345.live.dynatrace.com, in
// place of the endpoint in the OTEL_* variables. It sets the path, the header and the delta temporality
// that Dynatrace needs. The token needs the scopes openTelemetryTrace.ingest and metrics.ingest.
func WithDynatrace(environmentURL, apiToken string) Option {
	return func(c *config) error {
		urls, err := tenant.Parse(environmentURL)
		if err != nil {
			return err
		}
		token := strings.TrimSpace(apiToken)
		if token == "" {
			return errors.New("the Dynatrace API token is empty")
		}
		base, headers := urls.API+"/api/v2/otlp/v1/", map[string]string{"Authorization": "Api-Token " + token}
		c.tracesURL, c.headers = base+"traces", headers
		c.metricOptions = []otlpmetrichttp.Option{
			otlpmetrichttp.WithEndpointURL(base + "metrics"),
			otlpmetrichttp.WithHeaders(headers),
			otlpmetrichttp.WithTemporalitySelector(sdkmetric.DeltaTemporalitySelector),
		}
		return nil
	}
}

func newConfig(opts []Option) (c config, err error) {
	for _, opt := range opts {
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	if strings.EqualFold(env("OTEL_SDK_DISABLED"), "true") {
		return c, nil
	}
	if c.traces, err = c.exports("TRACES"); err != nil {
		return c, err
	}
	c.metrics, err = c.exports("METRICS")
	return c, err
}

// exports reports whether a signal is to be sent. On a bad value the SDK would fall back to a
// default and send the data nowhere, so those are refused here.
func (c *config) exports(signal string) (bool, error) {
	if exporters := env("OTEL_" + signal + "_EXPORTER"); exporters != "" && !strings.Contains(strings.ToLower(exporters), "otlp") {
		return false, nil
	}
	if c.tracesURL != "" {
		return true, nil
	}
	name, endpoint := otlpSetting(signal, "ENDPOINT")
	if endpoint == "" {
		return false, nil
	}
	if u, err := url.Parse(endpoint); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return false, fmt.Errorf("%s must be a URL such as http://localhost:4318", name)
	}
	if name, protocol := otlpSetting(signal, "PROTOCOL"); protocol != "" && !strings.HasPrefix(protocol, "http/") {
		return false, fmt.Errorf("%s is %q: use http/protobuf, usually on port 4318", name, protocol)
	}
	return true, nil
}

// otlpSetting returns the variable that applies to a signal, and its value.
func otlpSetting(signal, setting string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_" + signal + "_" + setting
	if env(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, env(name)
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }
