package train

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/reseed/reseed/internal/hub"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/internal/tokenizer"
	"github.com/reseed/reseed/models"
)

var hubModels = map[string]struct {
	repo       string
	vocabulary []string
}{
	"distilgpt2": {"distilbert/distilgpt2", []string{"vocab.json", "merges.txt"}},
	"gpt2":       {"openai-community/gpt2", []string{"vocab.json", "merges.txt"}},
	"minilm":     {"sentence-transformers/all-MiniLM-L6-v2", []string{"vocab.txt"}},
}

func (n *design) backboneFolder(ctx context.Context) (fs.FS, error) {
	if model, known := hubModels[n.Backbone]; known {
		dir, err := hub.Fetch(ctx, model.repo, slices.Concat([]string{"config.json"}, model.vocabulary, []string{"model.safetensors"})...)
		return os.DirFS(dir), err
	}
	if info, err := os.Stat(n.Backbone); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%w (it is not a folder either)", suggest.Unknown("backbone", n.Backbone, append(slices.Sorted(maps.Keys(hubModels)), tiny)))
	}
	return os.DirFS(n.Backbone), nil
}

// openBackbone chooses the tokenizer, and opens the pretrained model if there is one.
func (n *design) openBackbone(ctx context.Context) error {
	switch {
	case n.Backbone == tiny && n.linked():
		n.tokenizer = n.forgivingTokenizer()
		return nil
	case n.Backbone == tiny:
		n.tokenizer = tokenizer.FromTexts(maps.Values(n.steps), maps.Keys(n.answers))
		return nil
	}
	folder, err := n.backboneFolder(ctx)
	if err != nil {
		return err
	}
	if err := n.openPretrained(folder); err != nil {
		return fmt.Errorf("backbone %s: %w", n.Backbone, err)
	}
	return nil
}

func (n *design) openPretrained(folder fs.FS) (err error) {
	switch n.bert, err = models.OpenBERT(folder); {
	case err != nil:
	case n.bert != nil && !n.linked():
		err = fmt.Errorf("a text encoder goes with --arch recurrent and --data in an open language")
	case n.bert != nil:
		n.tokenizer, err = tokenizer.WordPiece(folder, maps.Keys(n.answers))
	case n.Width+n.Layers > 0:
		err = fmt.Errorf("it has its own --width and --layers")
	default:
		if n.gpt2, err = models.OpenGPT2(folder); err == nil {
			n.tokenizer, err = tokenizer.GPT2(folder)
		}
	}
	return err
}

func (n *design) loadBackbone(l *layout.Layout, weights models.Weights) (err error) {
	if n.gpt2 != nil {
		err = n.gpt2.Load(l, weights)
	} else if n.bert != nil {
		err = n.bert.Load(l, weights)
	}
	if err != nil {
		return fmt.Errorf("backbone %s: %w", n.Backbone, err)
	}
	return nil
}
