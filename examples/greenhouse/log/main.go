// Command log writes episodes of the greenhouse to standard output.
package main

import (
	"bufio"
	"log"
	"math/rand/v2"
	"os"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/examples/greenhouse"
)

func main() {
	count := pflag.Int("count", 16000, "episodes")
	fewest, most := pflag.Int("min", 1, "the fewest actions"), pflag.Int("max", 7, "the most actions")
	seed := pflag.Uint64("seed", 1, "seed")
	pflag.Parse()
	random, out := rand.New(rand.NewPCG(*seed, 0)), bufio.NewWriter(os.Stdout)
	for range *count {
		if err := envs.Write(out, greenhouse.Episode(random, *fewest+random.IntN(max(*most-*fewest, 0)+1))); err != nil {
			log.Fatal(err)
		}
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
