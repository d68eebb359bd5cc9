package secrets

import (
	"encoding/binary"
	"errors"
)

// A digest is its version, a byte of flags, the overflow and its anchors if the flags say so, and then
// records from oldest to newest, each with its fields in order and big-endian. Version 1 has only records.
const (
	digestVersion = 2
	recordSize    = 12 + 2 + 2 + 1 + 8 + 4*8
	overflowSize  = 8 + len(overflow{}.bits) + 1<<16/8

	hasKeys     = 1
	hasOverflow = 2
	keyWritten  = 4
)

var errDamaged = errors.New("secrets: the digest is damaged")

// Digest returns a digest of all that h holds, or nil if that is nothing. It takes at most 425 KB.
func (h *Held) Digest() []byte {
	if h.records == nil {
		return nil
	}
	b := append(make([]byte, 0, 2+len(h.records)*recordSize), digestVersion, 0)
	if h.keys {
		b[1] |= hasKeys
	}
	if h.written {
		b[1] |= keyWritten
	}
	if h.overflow != nil {
		b[1] |= hasOverflow
		b = append(binary.BigEndian.AppendUint64(b, h.overflow.windows), h.overflow.bits[:]...)
		for _, anchors := range h.anchors {
			b = binary.BigEndian.AppendUint64(b, anchors)
		}
	}
	for _, ages := range h.ages {
		for _, f := range ages {
			r := h.records[f]
			b = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(append(b, f[:]...), r.Anchor), r.Length)
			b = binary.BigEndian.AppendUint64(append(b, byte(r.Traits)), uint64(r.Origin))
			for _, s := range r.Beside {
				b = binary.BigEndian.AppendUint64(b, uint64(s))
			}
		}
	}
	return b
}

// Add remembers the credentials in a digest, or none of them if it is damaged.
func (h *Held) Add(digest []byte) error {
	var flags byte
	switch {
	case len(digest) == 0:
		return nil
	case digest[0] == 1:
		digest = digest[1:]
	case digest[0] != digestVersion:
		return errors.New("secrets: the digest is of an unknown version")
	case len(digest) < 2, digest[1]&hasOverflow != 0 && len(digest) < 2+overflowSize:
		return errDamaged
	default:
		flags, digest = digest[1], digest[2:]
	}
	var spilled []byte
	if flags&hasOverflow != 0 {
		spilled, digest = digest[:overflowSize], digest[overflowSize:]
	}
	if len(digest)%recordSize != 0 {
		return errDamaged
	}
	for b := digest; len(b) > 0; b = b[recordSize:] {
		if r := decodeRecord(b); r.Length < minGiven || r.Length < minHeld && !r.is(given) {
			return errDamaged
		}
	}
	h.ready()
	h.keys, h.written = h.keys || flags&hasKeys != 0, h.written || flags&keyWritten != 0
	h.addOverflow(spilled)
	for b := digest; len(b) > 0; b = b[recordSize:] {
		h.add(decodeRecord(b))
	}
	return nil
}

func decodeRecord(b []byte) record {
	r := record{
		Fingerprint: fingerprint(b), Anchor: binary.BigEndian.Uint16(b[12:]), Length: binary.BigEndian.Uint16(b[14:]),
		Traits: traits(b[16]), Origin: site(binary.BigEndian.Uint64(b[17:])),
	}
	for i := range r.Beside {
		r.Beside[i] = site(binary.BigEndian.Uint64(b[25+8*i:]))
	}
	return r
}

func (h *Held) addOverflow(b []byte) {
	if b == nil {
		return
	}
	if h.overflow == nil {
		h.overflow = new(overflow)
	}
	h.overflow.windows |= binary.BigEndian.Uint64(b)
	b = b[8:]
	for i := range h.overflow.bits {
		h.overflow.bits[i] |= b[i]
	}
	b = b[len(h.overflow.bits):]
	for i := range h.anchors {
		h.anchors[i] |= binary.BigEndian.Uint64(b[8*i:])
	}
}
