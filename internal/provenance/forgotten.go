package provenance

// forgotten is what remains of the passages and values for which there was no room: a Bloom filter.
// A flood fills it, and a full one holds everything, so flooding makes a session stricter and never blinder.
type forgotten struct {
	// effects holds those of the forgotten passages, and requests those of the ones that outsiders worded as requests.
	effects, requests effects
	bits              []byte
}

const filterBytes = 16 << 10

// probes returns the bits of a key. A passage's words and a text's values have different ones.
func probes(k key, inPassage bool) [3]uint64 {
	if inPassage {
		k = ^k
	}
	const bits = filterBytes * 8
	h := uint64(k) * 0x9E3779B97F4A7C15
	return [3]uint64{h >> 47 % bits, h >> 30 % bits, h >> 13 % bits}
}

func (f *forgotten) add(k key, inPassage bool) {
	if f.bits == nil {
		f.bits = make([]byte, filterBytes)
	}
	for _, bit := range probes(k, inPassage) {
		f.bits[bit/8] |= 1 << (bit % 8)
	}
}

func (f *forgotten) has(k key, inPassage bool) bool {
	for _, bit := range probes(k, inPassage) {
		if f.bits == nil || f.bits[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

func (f *forgotten) addValue(k key) { f.add(k, false) }

func (f *forgotten) addPassage(p *passage) {
	if f.effects |= p.effects; p.injected {
		f.effects = anyEffect | visit
	}
	if p.request && !p.local {
		f.requests |= p.effects
	}
	for _, k := range p.words {
		if k.identifies() && p.effects != 0 || p.request && !p.local || p.injected {
			f.add(k, true)
		}
	}
}

func (f *forgotten) merge(from *forgotten) {
	f.effects, f.requests = f.effects|from.effects, f.requests|from.requests
	if from.bits != nil && f.bits == nil {
		f.bits = make([]byte, filterBytes)
	}
	for i, b := range from.bits {
		f.bits[i] |= b
	}
}

// mayHaveOrdered reports whether a passage that is gone may have supplied v to c.
func (f *forgotten) mayHaveOrdered(c *call, v *value, o origin) bool {
	distinct := v.key.identifies() || o == unseen && len(v.words) > 1
	return distinct && f.effects.has(c.effect.askedBy()) && v.words.all(func(k key) bool { return f.has(k, true) })
}
