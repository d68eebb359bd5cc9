package words

import "encoding/binary"

// Packed is a stream of numbers and strings that a program wrote for itself, and so does not check.
type Packed []byte

// Put appends numbers.
func (p *Packed) Put(numbers ...int) {
	for _, n := range numbers {
		*p = binary.AppendUvarint(*p, uint64(n))
	}
}

// Take removes the first number.
func (p *Packed) Take() int {
	n, size := binary.Uvarint(*p)
	*p = (*p)[size:]
	return int(n)
}

// PutBits appends a hash or a bit set.
func (p *Packed) PutBits(bits uint64) { *p = binary.LittleEndian.AppendUint64(*p, bits) }

// TakeBits removes what PutBits appended.
func (p *Packed) TakeBits() uint64 {
	bits := binary.LittleEndian.Uint64(*p)
	*p = (*p)[8:]
	return bits
}

// PutString appends a string.
func (p *Packed) PutString(s string) {
	p.Put(len(s))
	*p = append(*p, s...)
}

// TakeString removes what PutString appended.
func (p *Packed) TakeString() string {
	n := p.Take()
	s := string((*p)[:n])
	*p = (*p)[n:]
	return s
}

// Pack appends x to p. Entries that are in the same sets share them.
func (x *Lexicon) Pack(p *Packed) {
	numbers, distinct := map[Sets]int{{}: 0}, []Sets{{}}
	p.Put(int(x.last))
	for _, e := range x.entries[1 : x.last+1] {
		sets := x.sets[e.sets]
		if _, ok := numbers[sets]; !ok {
			numbers[sets], distinct = len(distinct), append(distinct, sets)
		}
		p.PutBits(e.hash)
		shape := int(e.length) << 1
		if e.extended {
			shape |= 1
		}
		p.Put(int(e.parent), shape, numbers[sets])
	}
	p.Put(len(distinct))
	for _, sets := range distinct {
		for _, bits := range sets {
			p.PutBits(bits)
		}
	}
}

// Unpack fills an empty lexicon from what Pack wrote. Nothing may be added to it afterwards.
func (x *Lexicon) Unpack(p *Packed) {
	x.last = uint16(p.Take())
	for at := uint16(1); at <= x.last; at++ {
		hash, parent, shape, sets := p.TakeBits(), p.Take(), p.Take(), p.Take()
		x.entries[at] = entry{hash: hash, parent: uint16(parent), sets: uint16(sets), length: uint8(shape >> 1), extended: shape&1 != 0}
		*x.slot(hash) = at
	}
	for i := range p.Take() {
		for j := range x.sets[i] {
			x.sets[i][j] = p.TakeBits()
		}
	}
}
