package language

import (
	"iter"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/text"
)

// A corpus is a dataset's texts, each distinct one read once.
type corpus struct {
	episodes     []envs.Coded
	words        []string
	sentences    []sentence
	steps        [][]int32 // the sentence of each step of each episode
	allSentences bool
}

// A sentence is a distinct text with the number of its uses in each position.
type sentence struct {
	words []int32
	uses  [positions]int
}

func readCorpus(d *envs.Dataset) *corpus {
	c := &corpus{episodes: d.Episodes, steps: make([][]int32, len(d.Episodes)), allSentences: true}
	wordIDs, sentenceIDs := map[string]int32{}, map[string]int32{}
	for e, episode := range d.Episodes {
		c.steps[e] = make([]int32, len(episode.Steps))
		for i, step := range episode.Steps {
			id, seen := sentenceIDs[step.Text]
			if !seen {
				id = int32(len(c.sentences))
				sentenceIDs[step.Text] = id
				c.add(step.Text, wordIDs)
			}
			c.steps[e][i] = id
			c.sentences[id].uses[c.position(e, i)]++
		}
	}
	return c
}

func (c *corpus) position(episode, step int) int {
	if step == 0 && c.episodes[episode].Start == nil {
		return firstMark
	}
	return laterMark
}

func (c *corpus) add(raw string, wordIDs map[string]int32) {
	c.allSentences = c.allSentences && text.IsSentence(raw)
	words := text.StepWords(raw)
	ids := make([]int32, len(words))
	for i, word := range words {
		id, seen := wordIDs[word]
		if !seen {
			id = int32(len(c.words))
			wordIDs[word] = id
			c.words = append(c.words, word)
		}
		ids[i] = id
	}
	c.sentences = append(c.sentences, sentence{words: ids})
}

// kind tells templates from people's writing by the words that only one episode has. Their share
// of the steps estimates how often a new step brings a new word (Good-Turing). In a very large
// corpus that share is small, but such words are still much of the vocabulary.
func (c *corpus) kind() Kind {
	episodes, last := make([]int, len(c.words)), make([]int, len(c.words))
	steps := 0
	for e, sentences := range c.steps {
		steps += len(sentences)
		for _, s := range sentences {
			for _, word := range c.sentences[s].words {
				if last[word] != e+1 {
					last[word] = e + 1
					episodes[word]++
				}
			}
		}
	}
	lone := 0
	for _, count := range episodes {
		if count == 1 {
			lone++
		}
	}
	if lone*100 > steps || lone >= 30 && lone*20 > len(c.words) {
		return Open
	}
	return Closed
}

// joinNames makes one word of each name of several words, so that "desk lamp" takes one slot
// and says nothing about a desk.
func (c *corpus) joinNames(groups []envs.Group) {
	var names []string
	for _, group := range groups {
		names = append(names, spokenName(group.Entity))
		for _, value := range group.Values {
			if s, isString := value.(string); isString {
				names = append(names, spokenName(s))
			}
		}
	}
	slices.Sort(names)
	v := newVocabulary(slices.Concat(c.words, slices.Compact(names)))
	if len(v.names) == 0 {
		return
	}
	c.words = nil
	renumbered := slices.Repeat([]int32{unknownWord}, len(v.words))
	for s := range c.sentences {
		ids, _ := v.read(v.spell(c.sentences[s].words...))
		for i, id := range ids {
			if renumbered[id] == unknownWord {
				renumbered[id] = int32(len(c.words))
				c.words = append(c.words, v.words[id])
			}
			ids[i] = renumbered[id]
		}
		c.sentences[s].words = ids
	}
}

// statesBefore yields the index of each step of episode e that has a state before it, and that state.
func (c *corpus) statesBefore(e int) iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		before := c.episodes[e].Start
		for i, step := range c.episodes[e].Steps {
			if before != nil && step.Observed != nil {
				before = slices.Clone(before)
				for group, value := range step.Observed {
					if value != envs.Absent {
						before[group] = value
					}
				}
			}
			if before != nil && !yield(i, before) {
				return
			}
			before = step.State
		}
	}
}
