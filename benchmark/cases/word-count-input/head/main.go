package main

import (
	"fmt"
	"os"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "words:", err)
		os.Exit(1)
	}
}

func run() error {
	input, err := openInput(os.Args[1:])
	if err != nil {
		return err
	}
	defer input.Close()

	count, err := countWords(input)
	if err != nil {
		return err
	}
	_, err = fmt.Println(count)
	return err
}
