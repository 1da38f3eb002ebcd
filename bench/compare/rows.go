package main

// The runs that mk/bench.mk trains.
const (
	wideTwoPass  = "dg-two"
	wideTextOnly = "dg-text"
	tinyTwoPass  = "tiny-two"
	recurrent    = "recurrent"
)

const peerBatch = 16

func allContests(threads int) []contest {
	ours := func(run, bundle string) side { return side{run: run, bundle: bundle, open: openOurs} }
	peer := func(title, module, run, variant string) side {
		return side{title: title, run: run, peer: module, variant: variant, open: openPeer}
	}
	exact, quantized := new(ours(wideTwoPass, "fp32")), new(ours(wideTwoPass, "int8"))
	stock := new(peer("transformers", "hugging_face", wideTwoPass, ""))
	tuned := new(peer("transformers on oneDNN", "hugging_face", wideTwoPass, "onednn"))
	shipped := &side{episodes: 4096, open: openOurs}
	text, text8 := new(ours(wideTextOnly, "fp32")), new(ours(wideTextOnly, "int8"))

	contests := []contest{
		{episodes: 4, batch: 1, threads: threads, rows: []row{
			{"one/fp32/transformers", "distilgpt2 two-pass, one episode, fp32", exact, stock, 2.5, identical},
			{"one/fp32/onednn", "the same", exact, tuned, 2.5, identical},
			{"one/int8/transformers", "distilgpt2 two-pass, one episode, int8", quantized, stock, 4, counted},
			{"one/int8/onednn", "the same", quantized, tuned, 4, counted},
		}},
		{episodes: 2 * peerBatch, batch: peerBatch, threads: threads, rows: []row{
			{"batch/fp32/transformers", "distilgpt2 two-pass, batches, fp32", exact, stock, 1.25, identical},
			{"batch/fp32/onednn", "the same", exact, tuned, 1.25, identical},
			{"batch/int8/transformers", "distilgpt2 two-pass, batches, int8", quantized, stock, 2, counted},
			{"batch/int8/onednn", "the same", quantized, tuned, 2, counted},
			{"job/transformers", "shipped `cubes` against distilgpt2 two-pass, batches", shipped, stock, 200, unrelated},
			{"job/onednn", "the same", shipped, tuned, 200, unrelated},
		}},
		{episodes: 4, batch: 1, threads: threads, rows: []row{
			{"text/fp32/ctranslate2", "distilgpt2 text-only, one episode, fp32", text, new(peer("CTranslate2", "ct2", wideTextOnly, "fp32")), 1.5, identical},
			// llama.cpp keeps its cache and its GELU table in fp16.
			{"text/fp32/llama", "the same", text, new(peer("llama.cpp F32", "llama", wideTextOnly, "fp32")), 1.5, counted},
			{"text/int8/ctranslate2", "distilgpt2 text-only, one episode, int8", text8, new(peer("CTranslate2 int8", "ct2", wideTextOnly, "int8")), 1.5, counted},
			{"text/int8/llama", "the same", text8, new(peer("llama.cpp Q8_0", "llama", wideTextOnly, "int8")), 1.5, counted},
		}},
	}
	for _, run := range []string{tinyTwoPass, recurrent} {
		tiny, loop := new(ours(run, "fp32")), peer("Python's onnxruntime", "ort_loop", run, "")
		loop.bundle = "plain"
		work := map[string]string{tinyTwoPass: "tiny two-pass", recurrent: "recurrent"}[run]
		contests = append(contests, contest{episodes: 40, batch: 1, threads: 1, rows: []row{
			{run + "/pytorch", work + ", one episode", tiny, new(peer("PyTorch", "torch_loop", run, "")), 6, identical},
			{run + "/onnxruntime", "the same", tiny, &loop, 2, identical},
		}})
	}

	contests = append(contests, contest{episodes: 4, fewestActions: sessionSteps - 1, threads: threads, rows: []row{{
		"session", "distilgpt2 two-pass session, the tenth sentence",
		&side{run: wideTwoPass, bundle: "fp32", open: openSession(sessionSteps - 1)},
		&side{title: "reading the text again", run: wideTwoPass, bundle: "fp32", open: openSession(0)}, 5, identical,
	}}})

	for _, t := range []struct {
		run, work string
		batch     int
	}{{tinyTwoPass, "tiny two-pass, training step of 32 episodes", 32}, {recurrent, "recurrent, training step of 256 steps and 64 answers", 256}} {
		step := func(name string, threads int) contest {
			return contest{training: true, episodes: 2048, batch: t.batch, threads: threads, rows: []row{{
				"train/" + t.run + "/" + name, t.work, &side{run: t.run, open: openTraining},
				new(peer("PyTorch", "torch_training", t.run, "")), 1 / 1.25, unrelated,
			}}}
		}
		if contests = append(contests, step("single", 1)); threads > 1 {
			contests = append(contests, step("parallel", threads))
		}
	}
	return contests
}
