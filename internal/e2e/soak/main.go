// Command soak loads a real "reseed serve cubes" on loopback. It compares the server's throughput with the Go API's,
// then keeps the load up and reports the server's memory. It checks every reply, and fails on any that is wrong or lost.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/cubes"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/e2e"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
)

var (
	binary   = pflag.String("reseed", "bin/reseed", "the binary to serve with")
	clients  = pflag.Int("clients", 64, "clients, each with one connection and one request at a time")
	duration = pflag.Duration("duration", 10*time.Minute, "length of the soak")
	turn     = pflag.Duration("turn", 2*time.Second, "length of one turn of the comparison")
	rounds   = pflag.Int("rounds", 5, "rounds of the comparison")
	count    = pflag.Int("stories", 16384, "different stories, of 6 to 10 actions")
)

// batchSize is enough for the Go API to reach its best throughput.
const batchSize = 1024

func main() {
	pflag.Parse()
	if min(*clients, *rounds, *count) < 1 || min(*duration, *turn) <= 0 {
		log.Fatal("counts and times must be above 0")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	folder, _ := pretrained.FS("cubes")
	model, err := runtime.Open(folder)
	if err != nil {
		return err
	}
	defer model.Close()
	l := &load{}
	var prompts []envs.Episode
	for episode, err := range worlds.Generate(cubes.World{}, *count, worlds.TestMinActions, worlds.TestMaxActions, 77) {
		if err != nil {
			return err
		}
		s := newStory(episode)
		l.stories, prompts = append(l.stories, s), append(prompts, envs.Episode{Prompt: s.prompt})
	}
	server, err := e2e.Serve(*binary, "cubes")
	if err != nil {
		return err
	}
	defer server.Kill()
	l.address = server.Address

	// A model remembers texts and answers, so each side meets every story before it is timed.
	if _, err := model.PredictBatch(ctx, prompts, runtime.BatchOptions{}); err != nil {
		return err
	}
	for told := 0; told < len(l.stories) && ctx.Err() == nil; {
		told += l.run(ctx, *turn, false)
	}

	fmt.Printf("%d clients and the server share %d cores.\n\n", *clients, goruntime.GOMAXPROCS(0))
	fmt.Println("          stories a second       µs of CPU a story\nround  Go API    HTTP  ratio  Go API  server  clients")
	var ratios []float64
	for round := 1; round <= *rounds; round++ {
		direct, err := l.measure(func() (int, error) { return predictDirectly(ctx, model, prompts) })
		if err != nil {
			return err
		}
		served, err := l.measure(func() (int, error) { return l.run(ctx, *turn, false), nil })
		if err != nil {
			return err
		}
		ratio := served.rate / direct.rate
		ratios = append(ratios, ratio)
		fmt.Printf("%5d %7.0f %7.0f %5.0f%% %7.0f %7.0f %8.0f\n", round, direct.rate, served.rate, 100*ratio, direct.own, served.server, served.own)
	}
	slices.Sort(ratios)
	fmt.Printf("\nHTTP keeps %.0f%% of the Go API's throughput (the median).\n\n", 100*ratios[len(ratios)/2])

	if err := l.soak(ctx); err != nil {
		return err
	}
	fmt.Printf("\n%d requests: %d wrong, %d dropped\n", l.requests.Load(), l.wrong.Load(), l.dropped.Load())
	if l.wrong.Load()+l.dropped.Load() > 0 {
		return fmt.Errorf("the first failure: %w", *l.first.Load())
	}
	return server.Stop()
}

// A cost is stories a second, and the µs of CPU that one takes in this process and in the server's.
// On a machine with other work, only the CPU's figures mean much.
type cost struct{ rate, own, server float64 }

func (l *load) measure(work func() (stories int, err error)) (cost, error) {
	var from, to syscall.Rusage
	before, scrapeErr := scrape(l.address)
	began, usageErr := time.Now(), syscall.Getrusage(syscall.RUSAGE_SELF, &from)
	stories, err := work()
	seconds, n := time.Since(began).Seconds(), float64(stories)
	if err = errors.Join(err, scrapeErr, usageErr, syscall.Getrusage(syscall.RUSAGE_SELF, &to)); err != nil {
		return cost{}, err
	}
	after, err := scrape(l.address)
	own := float64(to.Utime.Nano()+to.Stime.Nano()-from.Utime.Nano()-from.Stime.Nano()) / 1e3
	return cost{n / seconds, own / n, 1e6 * (after["process_cpu_seconds_total"] - before["process_cpu_seconds_total"]) / n}, err
}

// predictDirectly keeps every core busy with large batches for one turn.
func predictDirectly(ctx context.Context, model *runtime.Model, prompts []envs.Episode) (int, error) {
	began, done := time.Now(), 0
	for {
		for batch := range slices.Chunk(prompts, batchSize) {
			if _, err := model.PredictBatch(ctx, batch, runtime.BatchOptions{}); err != nil {
				return 0, err
			}
			if done += len(batch); time.Since(began) >= *turn {
				return done, nil
			}
		}
	}
}

// A load is the clients, and what they have counted.
type load struct {
	address string
	stories []story

	next, requests, wrong, dropped atomic.Int64
	first                          atomic.Pointer[error]
}

// run returns how many stories were told. With sessions, one story in 16 is told step by step.
func (l *load) run(ctx context.Context, length time.Duration, sessions bool) int {
	began, from := time.Now(), l.next.Load()
	var all sync.WaitGroup
	for range *clients {
		all.Go(func() {
			c := &client{load: l}
			defer c.hangUp()
			for ctx.Err() == nil && time.Since(began) < length {
				n := int(l.next.Add(1))
				if s := &l.stories[n%len(l.stories)]; sessions && n%16 == 0 {
					c.tell(s)
				} else {
					c.predict(s)
				}
			}
		})
	}
	all.Wait()
	return int(l.next.Load() - from)
}

func (l *load) soak(ctx context.Context) error {
	const reports = 20
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { l.run(ctx, math.MaxInt64, true) })
	fmt.Println("   time  requests/s  resident MB  heap MB  goroutines  sessions")
	ticks, interval := time.Tick(*duration/reports), *duration/reports
	for report := 1; report <= reports; report++ {
		before, began := l.requests.Load(), time.Now()
		select {
		case <-ticks:
		case <-ctx.Done():
			return ctx.Err()
		}
		rate := float64(l.requests.Load()-before) / time.Since(began).Seconds()
		m, err := scrape(l.address)
		if err != nil {
			return err
		}
		fmt.Printf("%7s %11.0f %12.1f %8.1f %11.0f %9.0f\n", (time.Duration(report) * interval).Round(time.Second/10), rate,
			m["process_resident_memory_bytes"]/1e6, m["go_memstats_heap_inuse_bytes"]/1e6, m["go_goroutines"], m["reseed_sessions"])
	}
	return nil
}
