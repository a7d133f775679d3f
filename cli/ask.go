package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"
)

func (c *console) canAsk() bool { return isTerminal(c.stdin) && isTerminal(c.stderr) }

// ask puts a question to which anything but yes is no.
func (c *console) ask(ctx context.Context, question string) (yes bool, err error) {
	_, _ = fmt.Fprintf(c.stderr, "%s [y/N] ", question) // unseen, it gets no yes
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(c.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		c.display.println("")
		return false, context.Cause(ctx)
	case answer := <-answers:
		return answer == "y" || answer == "yes", nil
	}
}
