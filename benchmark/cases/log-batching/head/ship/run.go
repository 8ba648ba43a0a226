package ship

const batchSize = 256

// Run uploads lines in batches until the channel closes.
func Run(lines <-chan string, upload func([]string)) {
	batches := make(chan []string, 8)
	go func() {
		defer close(batches)
		batcher := NewBatcher(batchSize, batches)
		for line := range lines {
			batcher.Add(line)
		}
		batcher.Flush()
	}()
	for batch := range batches {
		upload(batch)
	}
}
