package provenance

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// A shape says what sort of value a key stands for.
type shape byte

const (
	word     shape = 'w'
	number   shape = 'n'
	phrase   shape = 'p' // several words that make one value
	id       shape = 'i' // letters with digits or punctuation: a record, a package, a password
	filename shape = 'f'
	account  shape = 'a' // or a telephone number
	mailbox  shape = 'm'
	link     shape = 'l'
	host     shape = 'h'
	command  shape = 'c'
)

// isAddress reports whether something can be sent to a value of this shape.
func (s shape) isAddress() bool { return s == account || s == mailbox || s == link }

// identifies reports whether two texts hardly share a value of this shape by chance.
func (s shape) identifies() bool { return s == id || s == filename || s.isAddress() }

// A key stands for a value, however it is spelt: its shape's letter, then seven bytes of hash.
// The hashes take no seed, because other processes replay them.
type key uint64

func (k key) shape() shape { return shape(k >> 56) }

func (k key) identifies() bool { return k.shape().identifies() }

func (k key) isAddress() bool { return k.shape().isAddress() }

// isPersons reports whether k stands for a mailbox or an account.
func (k key) isPersons() bool { return k.shape() == mailbox || k.shape() == account }

const fnvStart, fnvPrime = 14695981039346656037, 1099511628211

// hash returns the key of a normalised value. All but words and numbers go through SHA-256,
// so that nobody can make up an address with the key of one that the user gave.
func hash(s shape, value []byte) key {
	h := uint64(fnvStart)
	if s == word || s == number {
		for _, c := range value {
			h = (h ^ uint64(c)) * fnvPrime
		}
	} else {
		sum := sha256.Sum256(value)
		h = binary.BigEndian.Uint64(sum[:])
	}
	return key(s)<<56 | key(h>>8)
}

// join returns one key for several.
func join(keys ...key) key {
	if len(keys) == 1 {
		return keys[0]
	}
	var buffer [64]byte
	all := buffer[:0]
	for _, k := range keys {
		all = binary.BigEndian.AppendUint64(all, uint64(k))
	}
	return hash(phrase, all)
}

// keys is a short list without repeats.
type keys []key

func (ks keys) has(k key) bool { return slices.Contains(ks, k) }

func (ks keys) any(f func(key) bool) bool { return slices.ContainsFunc(ks, f) }

func (ks keys) all(f func(key) bool) bool {
	return len(ks) > 0 && !ks.any(func(k key) bool { return !f(k) })
}

func (ks keys) meets(others keys) bool { return ks.any(others.has) }

// with adds those of more that are new, while there are fewer than limit.
func (ks keys) with(limit int, more ...key) keys {
	for _, k := range more {
		if len(ks) < limit && !ks.has(k) {
			if ks == nil {
				ks = make(keys, 0, min(limit, 8))
			}
			ks = append(ks, k)
		}
	}
	return ks
}

// latest returns the last n of a list.
func latest[S ~[]T, T any](list S, n int) S { return list[max(0, len(list)-n):] }
