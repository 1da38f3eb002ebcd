package language

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/reseed/reseed/internal/text"
)

// comparedWords bounds the words of the commonest templates that one round of induceClasses compares.
const comparedWords = 400_000

// A template stands for the sentences that have the same classes in the same position.
type template struct {
	classes   []int32 // from the position's mark to endMark
	uses      int
	sentences []*sentence
}

func (t *template) position() int32 { return t.classes[0] }

// appendTemplate appends the template of words in a position.
func appendTemplate(to []int32, position int32, words, classes []int32) []int32 {
	to = append(to, position)
	for _, word := range words {
		to = append(to, classes[word])
	}
	return append(to, endMark)
}

// groupByTemplate returns the templates of the corpus, commonest first.
func groupByTemplate(c *corpus, classes []int32) []*template {
	var set templateSet
	var scratch []int32
	for i := range c.sentences {
		s := &c.sentences[i]
		for position, uses := range s.uses {
			if uses > 0 {
				scratch = appendTemplate(scratch[:0], int32(position), s.words, classes)
				t := set.add(scratch, uses)
				t.sentences = append(t.sentences, s)
			}
		}
	}
	return set.commonestFirst()
}

type templateSet struct {
	all   []*template
	byKey map[string]*template
	key   []byte
}

func (set *templateSet) add(classes []int32, uses int) *template {
	set.key = appendKey(set.key[:0], classes)
	t := set.byKey[string(set.key)]
	if t == nil {
		if set.byKey == nil {
			set.byKey = map[string]*template{}
		}
		t = &template{classes: slices.Clone(classes)}
		set.byKey[string(set.key)] = t
		set.all = append(set.all, t)
	}
	t.uses += uses
	return t
}

func (set *templateSet) commonestFirst() []*template {
	slices.SortStableFunc(set.all, func(a, b *template) int { return b.uses - a.uses })
	return set.all
}

// induceClasses puts two words in one class when two templates differ in nothing else, until no
// such templates are left. Whole templates are compared, since nearby words alone would join
// "opens" and "places", and so let "places the box." pass. Signs stay in classes of their own.
func induceClasses(c *corpus) []int32 {
	joined := newPartition(firstClass + len(c.words))
	classes, fixed := make([]int32, len(c.words)), make([]bool, len(joined))
	for word := range classes {
		classes[word] = int32(firstClass + word)
		fixed[firstClass+word] = text.IsSign(c.words[word])
	}
	templates := groupByTemplate(c, classes)
	for joinNeighbours(templates, joined, fixed) {
		var set templateSet
		for _, t := range templates {
			for i, class := range t.classes {
				t.classes[i] = joined.find(class)
			}
			set.add(t.classes, t.uses)
		}
		templates = set.commonestFirst()
	}
	numbers := map[int32]int32{}
	for _, t := range templates {
		for _, class := range t.classes[1 : len(t.classes)-1] {
			if numbers[class] == 0 {
				numbers[class] = int32(firstClass + len(numbers))
			}
		}
	}
	for word, class := range classes {
		classes[word] = cmp.Or(numbers[joined.find(class)], noClass)
	}
	return classes
}

// joinNeighbours joins the classes that stand in the same frame, a template with one hole,
// and reports whether there were any.
func joinNeighbours(templates []*template, joined partition, fixed []bool) (changed bool) {
	seed := maphash.MakeSeed()
	hash := func(i int, class int32) uint64 { return maphash.Comparable(seed, uint64(i)<<32|uint64(class)) }
	fillers := map[uint64]int32{}
	budget := comparedWords
	for _, t := range templates {
		if budget -= len(t.classes); budget < 0 {
			break
		}
		var whole uint64
		for i, class := range t.classes {
			whole += hash(i, class)
		}
		for i, class := range t.classes {
			if class < firstClass || fixed[class] {
				continue
			}
			frame := whole - hash(i, class)
			if other, seen := fillers[frame]; seen {
				changed = joined.join(class, other) || changed
			} else {
				fillers[frame] = class
			}
		}
	}
	return changed
}

// A partition is a union-find forest.
type partition []int32

func newPartition(size int) partition {
	p := make(partition, size)
	for i := range p {
		p[i] = int32(i)
	}
	return p
}

func (p partition) find(x int32) int32 {
	for p[x] != x {
		p[x] = p[p[x]]
		x = p[x]
	}
	return x
}

func (p partition) join(a, b int32) bool {
	a, b = p.find(a), p.find(b)
	p[max(a, b)] = min(a, b)
	return a != b
}
