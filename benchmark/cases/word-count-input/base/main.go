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
	count, err := countWords(os.Stdin)
	if err != nil {
		return err
	}
	_, err = fmt.Println(count)
	return err
}
