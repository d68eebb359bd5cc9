package access

import (
	"net"
	"net/http"
	"testing"
)

func TestForeignAndLocal(t *testing.T) {
	loopback := NewGuard("k", &net.TCPAddr{IP: net.IPv6loopback, Port: 8000}, "Guard.example")
	exposed := NewGuard("k", &net.TCPAddr{IP: net.IPv4zero, Port: 8000})
	for _, tc := range []struct {
		guard          Guard
		host           string
		header         http.Header
		foreign, local bool
	}{
		{loopback, "127.0.0.1:8000", nil, false, true},
		{loopback, "[::1]:8000", nil, false, true},
		{loopback, "LocalHost:8000", http.Header{"Origin": {"http://localhost:8000"}}, false, true},
		{loopback, "localhost:8000", http.Header{"Origin": {"http://localhost:3000"}}, true, true},
		{loopback, "localhost:8000", http.Header{"Origin": {"null"}}, true, true},
		{loopback, "localhost:8000", http.Header{"X-Forwarded-For": {"192.0.2.1"}}, false, false},
		{loopback, "localhost.example:8000", nil, true, false},
		{loopback, "192.0.2.1:8000", nil, true, false},
		{loopback, "", nil, true, false},
		{loopback, "guard.example", http.Header{"Origin": {"https://guard.example"}}, false, false},
		{exposed, "192.0.2.1:8000", nil, false, false},
		{exposed, "localhost:8000", nil, false, false},
		{exposed, "guard.example", nil, true, false},
	} {
		r := &http.Request{Host: tc.host, Header: tc.header}
		if err := tc.guard.Foreign(r); (err != nil) != tc.foreign || tc.guard.Local(r) != tc.local {
			t.Errorf("%+v: Foreign = %v, Local = %v", tc, err, tc.guard.Local(r))
		}
	}
}

func TestHasKey(t *testing.T) {
	g := Guard{Key: "open-sesame"}
	if !g.HasKey(http.Header{KeyHeader: {g.Key}}) || !g.HasKey(http.Header{"Authorization": {"Bearer " + g.Key}}) {
		t.Error("the key was refused")
	}
	if g.HasKey(http.Header{KeyHeader: {"open"}}) || g.HasKey(nil) || (Guard{}).HasKey(nil) {
		t.Error("something else passed for the key")
	}
}
