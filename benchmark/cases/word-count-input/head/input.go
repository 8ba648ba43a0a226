package main

import (
	"errors"
	"io"
	"os"
)

func openInput(args []string) (io.ReadCloser, error) {
	if len(args) > 1 {
		return nil, errors.New("expected at most one file")
	}
	if len(args) == 0 || args[0] == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	file, err := os.Open(args[0])
	if err != nil {
		return nil, err
	}
	return file, nil
}
