package models

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"github.com/reseed/reseed/internal/layout"
)

// A BERT is a pretrained text encoder in a Hugging Face folder.
type BERT struct {
	Width      int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Positions  int     `json:"max_position_embeddings"`
	Words      int     `json:"vocab_size"`
	Segments   int     `json:"type_vocab_size"`
	Activation string  `json:"hidden_act"`
	Epsilon    float64 `json:"layer_norm_eps"`
	Placing    string  `json:"position_embedding_type"`

	folder fs.FS
}

// OpenBERT reads a folder's config.json. It returns nil if that is of another type of model.
func OpenBERT(folder fs.FS) (*BERT, error) {
	data, err := fs.ReadFile(folder, "config.json")
	if err != nil {
		return nil, err
	}
	config := struct {
		Type string `json:"model_type"`
		*BERT
	}{BERT: &BERT{folder: folder, Segments: 2, Activation: "gelu", Epsilon: readerEpsilon, Placing: "absolute"}}
	if err := json.Unmarshal(data, &config); err != nil {
		return nil, fmt.Errorf("config.json: %w", err)
	} else if config.Type != "bert" {
		return nil, nil
	}
	if b := config.BERT; b.Activation != "gelu" || b.Epsilon != readerEpsilon || b.Placing != "absolute" || b.Inner != 4*b.Width || b.Segments < 1 {
		return nil, fmt.Errorf("config.json: this is a variant of BERT, and only BERT's own block is supported")
	}
	return config.BERT, nil
}

// Reader is the shape of this model as a network's reader.
func (b *BERT) Reader() *layout.Reader {
	return &layout.Reader{Width: b.Width, Layers: b.Layers, Heads: b.Heads}
}

var bertNames = strings.NewReplacer(
	readerPrefix+"h.", "encoder.layer.", readerPrefix+"ln.", "embeddings.LayerNorm.",
	"attn.q.", "attention.self.query.", "attn.k.", "attention.self.key.", "attn.v.", "attention.self.value.",
	"attn.c_proj.", "attention.output.dense.", "ln_1.", "attention.output.LayerNorm.",
	"mlp.c_fc.", "intermediate.dense.", "mlp.c_proj.", "output.dense.", "ln_2.", "output.LayerNorm.")

// Load fills in the reader's weights, checking each one's shape.
func (b *BERT) Load(l *layout.Layout, weights Weights) error {
	read, err := openTensors(b.folder, "bert.")
	if err != nil {
		return err
	}
	for _, spec := range Specs(l) {
		var values []float32
		switch name := bertNames.Replace(spec.Name); {
		case !strings.HasPrefix(spec.Name, readerPrefix):
			continue
		case name == readerPrefix+"wte.weight":
			values, err = read("embeddings.word_embeddings.weight", b.Words, b.Width)
		case name == readerPrefix+"wpe.weight":
			values, err = b.positions(read)
		case len(spec.Shape) == 2:
			values, err = read(name, spec.Shape[1], spec.Shape[0])
			values = transposed(values, spec.Shape[0])
		default:
			values, err = read(name, spec.Shape...)
		}
		if err != nil {
			return fmt.Errorf("model.safetensors: %w", err)
		}
		copy(weights[spec.Name], values)
	}
	return nil
}

// positions have the first segment's embedding added, since a step is one segment.
func (b *BERT) positions(read tensorReader) ([]float32, error) {
	segments, err := read("embeddings.token_type_embeddings.weight", b.Segments, b.Width)
	if err != nil {
		return nil, err
	}
	table, err := read("embeddings.position_embeddings.weight", b.Positions, b.Width)
	for i := range table {
		table[i] += segments[i%b.Width]
	}
	return table, err
}

func transposed(matrix []float32, columns int) []float32 {
	result := make([]float32, len(matrix))
	for i, value := range matrix {
		result[i%columns*(len(matrix)/columns)+i/columns] = value
	}
	return result
}
