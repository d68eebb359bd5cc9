package main

import (
	"bytes"
	"os"
	"testing"
)

func TestEmbeddedModelIsRebuiltExactly(t *testing.T) {
	examples, err := load("data")
	if err != nil {
		t.Fatal(err)
	}
	embedded, err := os.ReadFile("../model/weights.bin")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(encode(fitSeveral(examples)), embedded) {
		t.Error("weights.bin is out of date: run go generate ./injection/...")
	}
	if right := crossValidate(examples); right < 0.75 {
		t.Errorf("only %.0f%% right in cross-validation", 100*right)
	}
}
