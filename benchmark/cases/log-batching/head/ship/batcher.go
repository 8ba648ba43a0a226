package ship

// Batcher groups lines. Only one goroutine may use it.
type Batcher struct {
	size  int
	lines []string
	out   chan<- []string
}

func NewBatcher(size int, out chan<- []string) *Batcher {
	return &Batcher{size: size, lines: make([]string, 0, size), out: out}
}

func (b *Batcher) Add(line string) {
	b.lines = append(b.lines, line)
	if len(b.lines) >= b.size {
		b.Flush()
	}
}

func (b *Batcher) Flush() {
	if len(b.lines) == 0 {
		return
	}
	b.out <- b.lines
	b.lines = b.lines[:0]
}
