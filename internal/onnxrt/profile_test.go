package onnxrt

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestProfileFindsProductsInsideALoop(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "run [1]")
	if _, err := ReadProfile(prefix); err == nil {
		t.Error("read a profile that does not exist")
	}
	s := openLoop(t, Options{Profile: prefix})
	if _, err := runLoop(t.Context(), s, 3, 1); err != nil {
		t.Fatal(err)
	}
	s.Close()
	p, err := ReadProfile(prefix)
	if err != nil || !slices.Equal(p.CPUProducts, []string{"square (MatMul)"}) || p.Nodes["CPUExecutionProvider"] < 3 {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestProfileOfNoRunProvesNothing(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "p")
	openLoop(t, Options{Profile: prefix}).Close()
	if _, err := ReadProfile(prefix); err == nil || !strings.Contains(err.Error(), "never run") {
		t.Errorf("got %v", err)
	}
}

const mixedProfile = `[
	{"name": "a_kernel_time", "args": {"op_name": "FusedMatMul", "provider": "CUDAExecutionProvider"}},
	{"name": "b_kernel_time", "args": {"op_name": "Shape", "provider": "CPUExecutionProvider"}},
	{"name": "c_kernel_time", "args": {"op_name": "MultiHeadAttention", "provider": "CPUExecutionProvider"}},
	{"name": "model_run", "args": {}}]`

func TestProfileTellsProvidersApart(t *testing.T) {
	p, err := parseProfile("p.json", []byte(mixedProfile))
	if err != nil || !slices.Equal(p.CPUProducts, []string{"c (MultiHeadAttention)"}) ||
		!maps.Equal(p.Nodes, map[string]int{"CUDAExecutionProvider": 1, "CPUExecutionProvider": 2}) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func FuzzParseProfile(f *testing.F) {
	f.Add([]byte(mixedProfile))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := parseProfile("p.json", data); err == nil && (len(p.Nodes) == 0 || len(p.CPUProducts) > p.Nodes["CPUExecutionProvider"]) {
			t.Errorf("accepted as %+v", p)
		}
	})
}
