// Command controlloop is a robot that builds a tower. It tries each plan on a fork of its session before it acts.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
)

const opening = "A red, a green, a blue, a yellow, and a purple block start in columns one through five respectively."

func move(colour, column string) string {
	return fmt.Sprintf("The robot picks up the %s block and places it in column %s.", colour, column)
}

// plans are what a planner might propose to get the red block to level 3.
var plans = [][]string{
	{move("orange", "two"), move("red", "two")},
	{move("red", "two"), move("blue", "two")},
	{move("blue", "two"), move("red", "two")},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	bundle, _ := pretrained.FS("cubes") // or os.DirFS("my-model")
	model, err := runtime.Open(bundle)
	if err != nil {
		return err
	}
	defer model.Close()
	session, err := model.NewSession()
	if err != nil {
		return err
	}
	if _, err := session.Observe(ctx, opening); err != nil {
		return err
	}
	for i, plan := range plans {
		if err := rehearse(ctx, session.Fork(), plan); err != nil {
			fmt.Printf("plan %d is rejected: %v\n", i+1, err)
			continue
		}
		fmt.Printf("plan %d is accepted\n", i+1)
		return carryOut(ctx, session, plan)
	}
	return errors.New("no plan reaches the goal")
}

func rehearse(ctx context.Context, fork *runtime.Session, plan []string) error {
	for _, action := range plan {
		step, err := fork.Observe(ctx, action)
		if err != nil {
			return err
		}
		if step.Confidence < 0.9 {
			return fmt.Errorf("the confidence falls to %.2f at %q", step.Confidence, action)
		}
	}
	if level := fork.Current().State["red"]["level"]; level != 3 {
		return fmt.Errorf("the red block would be at level %v", level)
	}
	return nil
}

func carryOut(ctx context.Context, session *runtime.Session, plan []string) error {
	for _, action := range plan {
		fmt.Println(action) // a real robot moves here, and reports what it did
		if _, err := session.Observe(ctx, action); err != nil {
			return err
		}
	}
	answer, err := session.Answer(ctx)
	if err == nil {
		fmt.Println(answer)
	}
	return err
}
