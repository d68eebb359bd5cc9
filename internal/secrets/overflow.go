package secrets

import (
	"encoding/binary"
	"math/bits"
)

// An overflow is a Bloom filter of the credentials that no longer have a record. It takes the same room
// however many there are, and never misses one. It knows no credential's home, and when it is very full
// it takes other text for one, so it can only make Sentinel stricter.
type overflow struct {
	// windows has a bit for each length of window.
	windows uint64
	bits    [64 << 10]byte
}

// spill keeps r in the overflow. Its anchor stays set in h.
func (h *Held) spill(r record) {
	if r.Length < minHeld {
		return // a short password of the user's, which was only ever masked
	}
	if h.overflow == nil {
		h.overflow = new(overflow)
	}
	o := h.overflow
	o.windows |= 1 << (r.window() - 1)
	o.set(endingOf(r.Anchor, r.window()))
	for _, bit := range probes(r.Fingerprint) {
		o.set(bit)
	}
}

// find returns the length of the window that ends text, or 0.
func (o *overflow) find(text string, anchor uint16) int {
windows:
	for lengths := o.windows; lengths != 0; lengths &= lengths - 1 {
		n := bits.TrailingZeros64(lengths) + 1
		if n > len(text) || !o.has(endingOf(anchor, n)) {
			continue
		}
		for _, bit := range probes(fingerprintOf(text[len(text)-n:])) {
			if !o.has(bit) {
				continue windows
			}
		}
		return n
	}
	return 0
}

// endingOf is a probe that spares most positions of a text the cost of a fingerprint.
func endingOf(anchor uint16, window int) uint32 {
	return (uint32(anchor)<<8 | uint32(window)) * 0x9e3779b1 >> 13
}

func probes(f fingerprint) (p [6]uint32) {
	first, step := binary.BigEndian.Uint32(f[:]), binary.BigEndian.Uint32(f[4:])|1
	for i := range p {
		p[i] = (first + uint32(i)*step) >> 13
	}
	return p
}

func (o *overflow) set(bit uint32) { o.bits[bit/8] |= 1 << (bit % 8) }

func (o *overflow) has(bit uint32) bool { return o.bits[bit/8]&(1<<(bit%8)) != 0 }
