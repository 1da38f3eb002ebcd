// Command watch follows a morning in the greenhouse with the bundle in the folder that it is given.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/reseed/reseed/runtime"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: watch MODEL")
	}
	model, err := runtime.Open(os.DirFS(os.Args[1]))
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	session, err := model.NewSession()
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	for _, text := range []string{
		"At dawn the dry basil is bare at the window, the wet fern is bare at the shelf, " +
			"the damp orchid is covered at the bench and the damp tomato is bare at the window.",
		"The robot fills the can.",
		"The robot tries to water the basil.",
		"The sun shines through the window.",
	} {
		step, err := session.Observe(ctx, text)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("basil's water: %v (confidence %.2f)\n", step.State["basil"]["water"], step.Confidence)
	}
	answer, err := session.Answer(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}
