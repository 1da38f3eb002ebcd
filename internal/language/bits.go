package language

import (
	"iter"
	"math/bits"
)

// A bitset holds small numbers. Sets that meet in one operation have the same size.
type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

func (b bitset) add(i int)      { b[i/64] |= 1 << (i % 64) }
func (b bitset) has(i int) bool { return b[i/64]&(1<<(i%64)) != 0 }

func (b bitset) unite(other bitset) {
	for i, word := range other {
		b[i] |= word
	}
}

func (b bitset) intersect(other bitset) {
	for i, word := range other {
		b[i] &= word
	}
}

func (b bitset) count() int { return b.countShared(b) }

func (b bitset) countShared(other bitset) (count int) {
	for i, word := range other {
		count += bits.OnesCount64(b[i] & word)
	}
	return count
}

func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
