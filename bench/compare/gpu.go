package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime/evaluate"
)

// fit shrinks a GPU's work to what a CPU can do, which is how these rows are tried without one.
func (c *config) fit(count int) int {
	if c.device == "cpu" {
		return max(count/64, 2)
	}
	return count
}

func (c *config) gpuContests() []contest {
	half, exact := &side{run: wideTwoPass, bundle: "fp16", open: openOurs}, &side{title: "our fp32", run: wideTwoPass, bundle: "fp32", open: openOurs}
	stock := func(batch int) *side {
		title := fmt.Sprint("transformers in fp16, batches of ", batch)
		return &side{title: title, run: wideTwoPass, peer: "hugging_face", variant: "fp16", batch: batch, open: openPeer}
	}
	batches := contest{episodes: c.fit(2048), batch: c.fit(2048), threads: c.threads, rows: []row{
		{"gpu/batch/fp32", "distilgpt2's shape, two-pass, batches, fp16", half, exact, 1, nearly},
	}}
	for _, size := range []int{128, 512, 2048} { // the lowest ratio is the one against its best size
		batches.rows = append(batches.rows, row{fmt.Sprint("gpu/batch/", size), "the same", half, stock(c.fit(size)), 2, counted})
	}
	return []contest{
		{training: true, episodes: 2048, batch: c.fit(64), threads: c.threads, rows: []row{{
			"gpu/train", "distilgpt2's shape, two-pass, training step in bf16", &side{run: wideTwoPass, variant: "bf16", open: openTraining},
			&side{title: "PyTorch in bf16", run: wideTwoPass, peer: "torch_training", variant: "bf16", open: openPeer}, 1.5, unrelated,
		}}},
		{episodes: c.fit(16), batch: 1, threads: c.threads, rows: []row{{"gpu/one", "distilgpt2's shape, two-pass, one episode, fp16", half, stock(1), 5, counted}}},
		batches,
	}
}

// evaluation times what "reseed eval cubes" does, on episodes that are in memory already.
func evaluation(ctx context.Context, c *config) ([]figure, error) {
	model, err := c.openModel(contest{threads: c.threads}, &side{})
	if err != nil {
		return nil, err
	}
	defer model.Close()
	var microseconds []float64
	for round := range 1 + c.rounds {
		episodes, err := contest{}.deal(c.fit(100_000), round)
		if err != nil {
			return nil, err
		}
		began := time.Now()
		report, err := evaluate.Run(ctx, model, func(yield func(envs.Episode, error) bool) {
			for i := 0; i < len(episodes) && yield(episodes[i], nil); i++ {
			}
		})
		if err != nil {
			return nil, err
		} else if *report.Answer < 1 {
			return nil, errors.New("the shipped model gave a wrong answer")
		}
		microseconds = append(microseconds, 1e6*time.Since(began).Seconds()/float64(len(episodes)))
	}
	return []figure{{"shipped `cubes`, evaluating one episode among many", " µs", 10, microseconds[1:]}}, nil
}
