package models

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/tensorfile"
)

// A GPT2 is a pretrained model in a Hugging Face folder.
type GPT2 struct {
	Type       string  `json:"model_type"`
	Width      int     `json:"n_embd"`
	Layers     int     `json:"n_layer"`
	Heads      int     `json:"n_head"`
	Positions  int     `json:"n_positions"`
	Words      int     `json:"vocab_size"`
	EndOfText  int     `json:"eos_token_id"`
	Activation string  `json:"activation_function"`
	Epsilon    float64 `json:"layer_norm_epsilon"`
	// Scaled and ScaledByLayer are the attention's variants.
	Scaled        bool `json:"scale_attn_weights"`
	ScaledByLayer bool `json:"scale_attn_by_inverse_layer_idx"`

	folder fs.FS
}

// OpenGPT2 reads a folder's config.json.
func OpenGPT2(folder fs.FS) (*GPT2, error) {
	data, err := fs.ReadFile(folder, "config.json")
	if err != nil {
		return nil, err
	}
	g := &GPT2{folder: folder, Activation: "gelu_new", Epsilon: normEpsilon, Scaled: true}
	if err := json.Unmarshal(data, g); err != nil {
		return nil, fmt.Errorf("config.json: %w", err)
	}
	if g.Type != "gpt2" || g.Activation != "gelu_new" || g.Epsilon != normEpsilon || !g.Scaled || g.ScaledByLayer {
		return nil, fmt.Errorf("config.json: this is a %q model with %q, and only GPT-2's and BERT's own blocks are supported", g.Type, g.Activation)
	}
	if g.EndOfText < 0 || g.EndOfText >= g.Words {
		return nil, fmt.Errorf("config.json: eos_token_id %d is outside the vocabulary", g.EndOfText)
	}
	return g, nil
}

// Shape gives a configuration this model's sizes.
func (g *GPT2) Shape(c *layout.Config) {
	c.Pretrained, c.Width, c.Layers, c.Heads, c.Positions = true, g.Width, g.Layers, g.Heads, g.Positions
}

// Load overwrites every weight that GPT-2 has, checking each one's shape. The special tokens keep their random start.
func (g *GPT2) Load(l *layout.Layout, weights Weights) error {
	read, err := openTensors(g.folder, "transformer.")
	if err != nil {
		return err
	}
	for _, spec := range Specs(l) {
		parts := strings.Split(spec.Name, ".")
		switch {
		case parts[0] == "wte":
			err = g.loadTokens(l, weights[spec.Name], read)
		case parts[0] == "h" && parts[2] == "attn" && parts[3] != "c_proj":
			weights[spec.Name], err = third(spec, parts, read)
		case slices.Contains([]string{"h", "wpe", "ln_f"}, parts[0]):
			weights[spec.Name], err = read(spec.Name, spec.Shape...)
		}
		if err != nil {
			return fmt.Errorf("model.safetensors: %w", err)
		}
	}
	return nil
}

type tensorReader func(name string, shape ...int) ([]float32, error)

// openTensors reads a folder's weights. Their names have the prefix if they were saved with a head.
func openTensors(folder fs.FS, prefix string) (tensorReader, error) {
	data, err := fs.ReadFile(folder, "model.safetensors")
	if err != nil {
		return nil, err
	}
	file, err := tensorfile.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("model.safetensors: %w", err)
	}
	return func(name string, shape ...int) ([]float32, error) {
		if !file.Has(name) {
			name = prefix + name
		}
		return file.Values(name, shape...)
	}, nil
}

func (g *GPT2) loadTokens(l *layout.Layout, table []float32, read tensorReader) error {
	whole, err := read("wte.weight", g.Words, g.Width)
	if err != nil {
		return err
	}
	ids := make([]int32, l.Words)
	for row := range ids {
		ids[row] = int32(row)
	}
	l.IDs(ids)
	if last := ids[len(ids)-1]; int(last) >= g.Words {
		return fmt.Errorf("the tokenizer has id %d, but the embedding has %d rows", last, g.Words)
	}
	set := func(row, id int) { copy(table[row*g.Width:], whole[id*g.Width:][:g.Width]) }
	for row, id := range ids {
		set(row, int(id))
	}
	set(int(l.Edge()), g.EndOfText)
	return nil
}

// third cuts the query, key or value out of GPT-2's joint matrix or bias.
func third(spec Spec, parts []string, read tensorReader) (values []float32, err error) {
	shape := slices.Clone(spec.Shape)
	width := shape[len(shape)-1]
	shape[len(shape)-1] *= 3
	joint, err := read(fmt.Sprintf("h.%s.attn.c_attn.%s", parts[1], parts[4]), shape...)
	for row := range slices.Chunk(joint, 3*width) {
		values = append(values, row[strings.Index("qkv", parts[3])*width:][:width]...)
	}
	return values, err
}
