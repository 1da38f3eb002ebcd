package prompted

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type patterns struct{ decoration, arrow, noun, notRoute, labelled, chain, bare, listItem, number *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	const link = `(?:\s*(?:[>,;-]|\bthen\b|\bto\b|\band\b))+\s*`
	const numbers = `\d+(?:(?:` + link + `|[ \t]+)\d+)*`
	return patterns{
		decoration: regexp.MustCompile(`\\(?:boxed|text|mathbf|textbf|[,;!()\[\] ])|[*_$"'{}` + "`" + `]|\([a-z][^()\n]*\)`),
		arrow:      regexp.MustCompile(`[-=–—]*>|[→⇒⟶➔➜⟹]|\\(?:to|(?:long)?rightarrow)\b`),
		noun:       regexp.MustCompile(`\b(?:regions?|r)[ #]*(\d)`),
		// A line of the adjacency list, or a row of the map, said back.
		notRoute: regexp.MustCompile(`(?m)^[ \t-]*\d+ ?: ?\[.*$|^(?:[\d.]+ )*[wpbag](?: [\d.wpbag]+)+ *$`),
		labelled: regexp.MustCompile(`\b(?:route|answer|sequence|path|regions|output)\b[^\n\d:=]{0,40}(?:[:=]|\bis\b)[\s:\[(]*(` + numbers + `)(\.[ \t]+\S|\) ?\S)?`),
		chain:    regexp.MustCompile(`\d+(?:` + link + `\d+)+`),
		bare:     regexp.MustCompile(`^[\s\[(]*(\d+(?:\s+\d+)*)[\s\]).]*$`),
		listItem: regexp.MustCompile(`(?m)^[ \t]*(?:\d+[.)]|[-•])[ \t]+(\d+)[ \t.]*$`),
		number:   regexp.MustCompile(`\d+`),
	}
})

// ReadRoute finds the route in a reply, or returns nil. It takes the last one that is labelled as the answer,
// or else the last chain of numbers, with arrows before commas, or else a list with a region on each line.
// A region that is named twice in a row counts once.
func ReadRoute(reply string) []int {
	p := compiled()
	text := strings.ToLower(reply)
	if end := strings.LastIndex(text, "</think>"); end >= 0 {
		text = text[end+len("</think>"):]
	} else if strings.Contains(text, "<think>") {
		return nil // It never finished thinking.
	}
	text = p.decoration.ReplaceAllString(p.arrow.ReplaceAllString(text, ">"), "")
	text = p.notRoute.ReplaceAllString(p.noun.ReplaceAllString(text, "$1"), "")

	var found string
	for _, match := range p.labelled.FindAllStringSubmatch(text, -1) {
		// One number is the answer only under the label that was asked for, and not as a list's numbering.
		if several := p.number.FindString(match[1]) != match[1]; several || match[2] == "" && strings.HasPrefix(match[0], "route") {
			found = match[1]
		}
	}
	if found == "" {
		for _, chain := range p.chain.FindAllString(text, -1) {
			if strings.Contains(chain, ">") || !strings.Contains(found, ">") && len(p.number.FindAllString(chain, 3)) == 3 {
				found = chain
			}
		}
	}
	if found == "" {
		for _, item := range p.listItem.FindAllStringSubmatch(text, -1) {
			found += item[1] + " "
		}
	}
	if whole := p.bare.FindStringSubmatch(strings.ReplaceAll(text, ",", " ")); whole != nil {
		found = whole[1]
	}

	var route []int
	for _, digits := range p.number.FindAllString(found, -1) {
		region, err := strconv.Atoi(digits)
		if err != nil {
			return nil
		}
		route = append(route, region)
	}
	return slices.Compact(route)
}
