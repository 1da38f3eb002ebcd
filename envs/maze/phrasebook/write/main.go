// Command write prints the training episodes of the maze's model as JSON Lines.
package main

import (
	"bufio"
	"log"
	"os"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze/phrasebook"
)

func main() {
	count := pflag.Int("count", 1000, "number of clauses")
	seed := pflag.Uint64("seed", 1, "random seed")
	pflag.Parse()
	out := bufio.NewWriter(os.Stdout)
	for episode, err := range phrasebook.Episodes(*count, *seed) {
		if err == nil {
			err = envs.Write(out, episode)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
