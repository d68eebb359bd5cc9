package httpjson

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const key = "plain-test-key"

func get(t *testing.T, handler http.HandlerFunc) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	client := Client{Header: http.Header{"Authorization": {"Bearer " + key}}}
	err := client.Get(t.Context(), server.URL+"/x?key="+key, new(map[string]int))
	if err == nil || strings.Contains(err.Error(), key) {
		t.Fatalf("want an error without the key, got %v", err)
	}
	return err
}

func TestPost(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer server.Close()
	var got []int
	if err := (Client{}).Post(t.Context(), server.URL, []int{7}, &got); err != nil || len(got) != 1 || got[0] != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestStatusError(t *testing.T) {
	err := get(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3")
		http.Error(w, "slow\x1b\ndown, "+key, http.StatusTooManyRequests)
	})
	want := StatusError{Code: 429, Message: "slow down, [masked]", RetryAfter: 3 * time.Second}
	if got, ok := errors.AsType[*StatusError](err); !ok || *got != want || !got.Temporary() {
		t.Errorf("got %v", err)
	}
}

func TestBadReplies(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"not the JSON":    func(http.ResponseWriter, *http.Request) {},
		"limit of 16 MiB": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, MaxReply+1)) },
		"a web page":      func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusNotFound) },
		"was closed":      func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"are not followed": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				t.Error("the redirect was followed")
			}
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		},
	} {
		if err := get(t, handler); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBaseURL(t *testing.T) {
	for raw, want := range map[string]string{" https://h/v1/ ": "https://h/v1", "localhost:11434": "", "ftp://h": "", "http://h?key=1": "", "": ""} {
		if got, err := BaseURL(raw); got != want || (err != nil) != (want == "") {
			t.Errorf("BaseURL(%q) = %q, %v", raw, got, err)
		}
	}
}
