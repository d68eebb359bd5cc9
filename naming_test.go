package sentinel

import "testing"

func TestNameOfFunc(t *testing.T) {
	for full, want := range map[string]string{
		"main.fetchURL":                          "fetch_url",
		"example.com/tools.(*Web).FetchURL-fm":   "fetch_url",
		"example.com/tools.StartHTTPServer":      "start_http_server",
		"example.com/tools.listURLsByHost":       "list_urls_by_host",
		"example.com/tools.Lookup[...]":          "lookup",
		"example.com/tools.send_Mail":            "send_mail",
		"example.com/tools.NewDeleter.func2":     "tool",
		"example.com/tools.NewDeleter.func2.1":   "tool",
		"example.com/tools.uploadToS3":           "upload_to_s3",
		"example.com/tools.functionalityChecker": "functionality_checker",
	} {
		if got := nameOfFunc(full); got != want {
			t.Errorf("nameOfFunc(%q) = %q, want %q", full, got, want)
		}
	}
}
