package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// A value is a stamp and a text. The stamp is the offset at which the record must land, and picks
// the text, so a reader can check every byte.
const (
	valueBytes = 1024
	stampBytes = 8

	// For a record that is written to learn where a partition ends.
	noOffset = -1
)

// Compresses to about half, and does not repeat within a batch.
var corpus = func() []byte {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for len(text) < 2048*valueBytes {
		text = fmt.Appendf(text, `{"order":%d,"sku":"%x"}`, random.Uint32(), random.Uint64())
	}
	return text
}()

func textFor(offset int64) []byte {
	start := uint64(offset) % 2048 * valueBytes
	return corpus[start : start+valueBytes-stampBytes]
}

func fillValue(value []byte, offset int64) []byte {
	binary.BigEndian.PutUint64(value, uint64(offset))
	copy(value[stampBytes:], textFor(offset))
	return value
}

func stampOf(value []byte) int64 { return int64(binary.BigEndian.Uint64(value)) }

func isIntact(value []byte) bool {
	return len(value) == valueBytes && bytes.Equal(value[stampBytes:], textFor(stampOf(value)))
}
