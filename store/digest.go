package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
)

// A row's hash covers the hash of the row before it, and all its columns. In version 2 of the
// chain those that can be erased go in through a salted digest of their own, which stays when
// they go. So the links through an erased row can still be checked, and its text can't be guessed.
//
// A hash of version 2 starts with that number. The next row covers it, so no row can be passed
// off as one of version 1.
const (
	version2   = "02"
	erasedMark = "erased:"
	// ruleErased is the event whose action lists the receipts of erased rows.
	ruleErased = "log.erased"
)

// erasable returns the columns that may hold a user's data.
func (r *row) erasable() []*string {
	return []*string{&r.session, &r.traceID, &r.reason, &r.action, &r.task, &r.detail}
}

func (r *row) erased() bool { return strings.HasPrefix(r.seal, erasedMark) }

func (r *row) isVersion1() bool { return len(r.hash) == 2*sha256.Size }

func (r *row) erase() {
	if r.isVersion1() {
		r.seal = erasedMark
	} else {
		r.seal = erasedMark + r.textDigest()
	}
	for _, text := range r.erasable() {
		*text = ""
	}
}

func (r *row) textDigest() string {
	if digest, erased := strings.CutPrefix(r.seal, erasedMark); erased {
		return digest
	}
	return r.hashOf(2, r.seal, r.erasable())
}

// digest returns the hash of a row of version 2.
func (r *row) digest(previous string) string {
	return version2 + r.hashOf(2, previous, []*string{&r.verdict, &r.stage, &r.rule, &r.agent, &r.tool, new(r.textDigest())})
}

// follows reports whether the row was written after the one with a hash. An erased row of version
// 1 can't show that, so its receipt must.
func (r *row) follows(previous string) bool {
	if !r.isVersion1() {
		return r.hash == r.digest(previous)
	}
	texts := r.texts()
	return r.erased() || r.hash == r.hashOf(1, previous, texts[:])
}

// receipt vouches for all that is left of an erased row, and for its place in the chain.
func (r *row) receipt(previous string) string {
	texts := r.texts()
	return fmt.Sprintf("%d:%.32s", r.id, r.hashOf(2, previous, append(texts[:], &r.hash, &r.seal)))
}

func (r *row) hashOf(version byte, first string, texts []*string) string {
	b := append(make([]byte, 0, 2048), version)
	b = append(binary.BigEndian.AppendUint64(b, uint64(len(first))), first...)
	for _, n := range [...]int64{r.id, r.time, r.duration} {
		b = binary.BigEndian.AppendUint64(b, uint64(n))
	}
	for _, text := range texts {
		b = append(binary.BigEndian.AppendUint64(b, uint64(len(*text))), *text...)
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}
