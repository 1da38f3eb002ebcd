package onnxrt

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Placement says where the nodes of a graph ran, those inside a Loop too.
type Placement struct {
	File        string         // the profile
	Nodes       map[string]int // by execution provider, such as "CUDAExecutionProvider"
	CPUProducts []string       // the matrix products that ran on the CPU, as "name (operator)"
}

var (
	profileSuffix = regexp.MustCompile(`^_\d{4}-[\d_-]+\.json$`) // the time of Open
	matrixProduct = regexp.MustCompile(`MatMul|Gemm|Attention|Einsum|Conv($|[^e])`)
)

// ReadProfile reads the latest profile that a closed Session wrote with this Options.Profile.
func ReadProfile(prefix string) (Placement, error) {
	dir, base := filepath.Split(prefix)
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil {
		return Placement{}, err
	}
	for _, entry := range slices.Backward(entries) {
		if rest, found := strings.CutPrefix(entry.Name(), base); found && profileSuffix.MatchString(rest) {
			data, err := os.ReadFile(prefix + rest)
			if err != nil {
				return Placement{}, err
			}
			return parseProfile(prefix+rest, data)
		}
	}
	return Placement{}, fmt.Errorf("there is no profile named %s_*.json", prefix)
}

func parseProfile(file string, data []byte) (Placement, error) {
	var events []struct {
		Name string
		Args struct {
			Operator string `json:"op_name"`
			Provider string
		}
	}
	if err := json.Unmarshal(data, &events); err != nil {
		return Placement{}, fmt.Errorf("%s is not a whole profile (is its session closed?): %w", file, err)
	}
	p := Placement{File: file, Nodes: map[string]int{}}
	seen := map[[2]string]bool{}
	for _, e := range events {
		name, isKernel := strings.CutSuffix(e.Name, "_kernel_time")
		node := fmt.Sprintf("%s (%s)", name, e.Args.Operator)
		if !isKernel || e.Args.Provider == "" || seen[[2]string{node, e.Args.Provider}] {
			continue
		}
		seen[[2]string{node, e.Args.Provider}] = true
		p.Nodes[e.Args.Provider]++
		if e.Args.Provider == "CPUExecutionProvider" && matrixProduct.MatchString(e.Args.Operator) {
			p.CPUProducts = append(p.CPUProducts, node)
		}
	}
	if len(p.Nodes) == 0 { // or a graph that never ran would pass for one with nothing on the CPU
		return Placement{}, fmt.Errorf("%s records no node: the graph was never run", file)
	}
	return p, nil
}
