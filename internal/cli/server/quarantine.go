package server

import (
	"net/http"
	"slices"

	"github.com/sentinel/sentinel"
)

func (s *Server) listQuarantine(r *http.Request) (any, error) {
	items, err := s.engine.Quarantine(r.Context())
	return object{"quarantine": list(items)}, err
}

func (s *Server) release(r *http.Request) (any, error) {
	items, err := s.engine.Quarantine(r.Context())
	if err != nil {
		return nil, err
	}
	checksum := r.PathValue("checksum")
	if !slices.ContainsFunc(items, func(item sentinel.Quarantined) bool { return item.Checksum == checksum }) {
		return nil, refuse(http.StatusNotFound, "nothing in quarantine has that checksum")
	}
	return object{"ok": true}, s.engine.Release(r.Context(), checksum)
}
