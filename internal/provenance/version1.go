package provenance

import "bytes"

// codeVersion1 decodes a note of version 1. Its hashes can't be compared with today's, but it
// quotes each order, and those are read again. Where it knew more than the quotes tell, every
// value that the user did not give counts as one that an outsider may have ordered.
// The user's messages are stored beside the notes, and the journal reads them again.
func (n *Note) codeVersion1(c *codec) {
	skip := func(layout string) (count int) { // n is a number, and t a list of hashes
		for _, kind := range layout {
			var value uint64
			if varint(c, &value); kind == 't' {
				count += len(c.take(8 * int(min(value, 1<<20))))
			}
		}
		return count
	}
	each := func(item func()) {
		var length int
		for varint(c, &length); length > 0 && !c.failed; length-- {
			item()
		}
	}
	var r resultReader
	skip("ttnnnnn")                 // the wish
	each(func() { skip("nnnntt") }) // what it left to sources
	each(func() {                   // the source, if there is one
		c.texts(&r.tool)
		skip("nnttttnnnnnn")
		each(func() {
			var quote string
			skip("nnttn")
			c.texts(&quote)
			r.readText(quote, &record{among: true}, false)
			r.outside = true
		})
	})
	lost := skip("t") > 0 || r.outside // addresses
	skip("tnnnn")                      // approvals, the call's effect, and the kinds of the orders that did not fit
	each(func() {
		for range 1024 {
			skip("n")
		}
		lost = true
	})
	if lost {
		r.outside, r.injected = true, r.outside
		r.forgotten.merge(&forgotten{anyEffect | visit, anyEffect | visit, bytes.Repeat([]byte{0xff}, filterBytes)})
		n.result = &r.result
	}
}
