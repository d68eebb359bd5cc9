package session

import (
	"encoding"

	"github.com/sentinel/sentinel/internal/provenance"
)

type summarized interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func canSummarize() bool {
	_, can := any(new(provenance.Memory)).(summarized)
	return can
}

func coded(m *provenance.Memory) summarized { return any(m).(summarized) }

func provenanceSize(m *provenance.Memory) int {
	if sized, ok := any(m).(interface{ Size() int }); ok {
		return sized.Size()
	}
	return 0
}
