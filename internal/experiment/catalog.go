package experiment

import (
	"fmt"
	"slices"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/train"
)

// An Experiment is a table or a figure of a paper.
type Experiment struct {
	Name, Title string
	Rows        []Row
}

// A Row is one variant of the model, an LLM or a translator.
type Row struct {
	Name string
	// Paper is the published exact match at 6 to 10 actions, in percent, for each of PaperWorlds.
	Paper []Figure
	// settings are those that differ from the budget's. A row without an architecture trains nothing,
	// and if it has figures, only the paper ran it.
	settings train.Settings
}

// A Figure is a mean and its standard error.
type Figure struct{ Mean, Error float64 }

// What the ReSEED paper's experiments have in common (section 3.5 and Appendix E).
var (
	PaperWorlds  = []string{"abcds", "cubes", "house"}
	paperSeeds   = []uint64{9590, 1282, 5742, 4674, 2921}
	paperLatents = map[string]int{"abcds": 16, "cubes": 128, "house": 256}
)

// The rows that several experiments share.
var (
	textOnly  = Row{"text-only", []Figure{{24.3, 0.1}, {37.9, 0.9}, {56.1, 5.0}}, train.Settings{Arch: string(layout.TextOnly)}}
	twoPass   = Row{"two-pass", []Figure{{100, 0}, {65.0, 0.9}, {75.7, 1.7}}, train.Settings{Arch: string(layout.TwoPass)}}
	recurrent = Row{"recurrent", nil, train.Settings{Arch: string(layout.Recurrent)}}
)

// Figure3 is the experiment that has plots.
const Figure3 = "figure3"

// Catalog lists the named experiments.
func Catalog() []Experiment {
	ends, final := string(layout.FirstAndLast), string(layout.LastStep)
	studied := []Row{{Name: shortest}, {Name: grounded}, {Name: prompt}}
	return []Experiment{
		{"main", "The three architectures", []Row{textOnly, twoPass, recurrent}},
		{"table1", "Table 1: the alignment losses", []Row{
			textOnly,
			twoPass.with("no alignment loss", train.Settings{Losses: []string{"none"}}, []Figure{{12.1, 4.0}, {39.4, 1.5}, {52.7, 6.1}}),
			twoPass.with("contrastive", train.Settings{Losses: []string{"contrastive"}}, []Figure{{10.8, 4.3}, {66.5, 1.1}, {68.2, 2.4}}),
			twoPass.with("MSE", train.Settings{Losses: []string{"mse"}}, []Figure{{99.7, 0.3}, {33.4, 1.3}, {60.7, 4.1}}),
			twoPass.with("reconstruction", train.Settings{Losses: []string{"reconstruction"}}, []Figure{{81.0, 19.0}, {59.7, 1.8}, {68.2, 3.1}}),
			twoPass.called("all three losses"),
		}},
		{"table2", "Table 2: where [S] goes", []Row{
			textOnly.with("final", train.Settings{Marks: final}, []Figure{{24.6, 0.2}, {37.3, 0.9}, {69.9, 1.1}}),
			textOnly.with("first and final", train.Settings{Marks: ends}, []Figure{{24.5, 0.1}, {36.6, 1.1}, {68.7, 1.1}}),
			textOnly.called("every phrase"),
			twoPass.with("final", train.Settings{Marks: final}, []Figure{{24.2, 0}, {61.9, 1.1}, {68.1, 2.9}}),
			twoPass.with("first and final", train.Settings{Marks: ends}, []Figure{{33.0, 8.6}, {62.7, 1.9}, {71.9, 3.4}}),
			twoPass.called("every phrase"),
		}},
		{"table3", "Table 3: implicit alignment against refeeding", []Row{
			textOnly,
			twoPass.with("implicit", train.Settings{Implicit: true}, []Figure{{24.5, 0.1}, {34.3, 3.1}, {59.1, 4.3}}),
			twoPass.called("explicit"),
		}},
		{"table4", "Table 4: LLMs with ten examples in context", []Row{
			twoPass,
			{Name: "in context"},
			{Name: "Qwen2.5 0.5B", Paper: []Figure{{31.4, 1.0}, {0.2, 0.2}, {1.8, 0.6}}},
			{Name: "Qwen2.5 3B", Paper: []Figure{{42.8, 1.6}, {0.6, 0.2}, {4.0, 0.5}}},
			{Name: "Qwen2.5 7B", Paper: []Figure{{40.0, 2.2}, {0.4, 0.4}, {26.4, 0.4}}},
			{Name: "GPT-4o mini", Paper: []Figure{{45.6, 2.1}, {1.0, 0.5}, {28.4, 1.8}}},
			{Name: "GPT-4o", Paper: []Figure{{51.6, 2.5}, {9.0, 0.7}, {20.8, 1.4}}},
			{Name: "Claude 3.7 Sonnet", Paper: []Figure{{82.6, 2.0}, {16.0, 1.4}, {14.2, 1.0}}},
		}},
		{"table7", "Table 7: separate backward passes", []Row{
			textOnly,
			twoPass.called("single pass"),
			twoPass.with("separate passes", train.Settings{SeparatePasses: true}, []Figure{{99.8, 0.2}, {64.6, 1.5}, {70.5, 2.9}}),
		}},
		{"latents", "Appendix E: the size of the latent", latentRows()},
		{Figure3, "Figure 3: sample efficiency and length generalisation", sizeRows()},
		{Granularity, "Instructions to regions, 5.1: finer partitions", studied},
		{Variability, "Instructions to regions, 5.2: many wordings", studied},
		{Mismatch, "Instructions to regions, 5.3: wordings for another partition", studied},
	}
}

func latentRows() (rows []Row) {
	for size := 16; size <= 512; size *= 2 {
		figures := make([]Figure, len(PaperWorlds))
		for i, world := range PaperWorlds {
			if paperLatents[world] == size {
				figures[i] = twoPass.Paper[i]
			}
		}
		rows = append(rows, twoPass.with(fmt.Sprint("latent ", size), train.Settings{Latent: size}, figures))
	}
	return rows
}

func sizeRows() (rows []Row) {
	for _, row := range []Row{textOnly, twoPass} {
		for power := 10; power <= 18; power += 2 {
			var figures []Figure // the paper plots the smaller sizes without numbers
			if 1<<power == paperEpisodes {
				figures = row.Paper
			}
			rows = append(rows, row.with(fmt.Sprintf("2^%d episodes", power), train.Settings{Episodes: 1 << power}, figures))
		}
	}
	return rows
}

func (r Row) called(name string) Row { return r.with(name, r.settings, r.Paper) }

func (r Row) with(name string, settings train.Settings, paper []Figure) Row {
	settings.Arch = r.settings.Arch
	return Row{r.Name + ", " + name, paper, settings}
}

// Quoted reports whether the row is one that only the paper ran.
func (r Row) Quoted() bool { return r.settings.Arch == "" && r.Paper != nil }

// Published returns the paper's figure for a world, if it has one.
func (r Row) Published(world string) (Figure, bool) {
	i := slices.Index(PaperWorlds, world)
	if i < 0 || r.Paper == nil {
		return Figure{}, false
	}
	return r.Paper[i], r.Paper[i] != Figure{}
}

// Arch is the architecture that the row trains, if any.
func (r Row) Arch() layout.Arch { return layout.Arch(r.settings.Arch) }
