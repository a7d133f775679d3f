package sync

import (
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"
)

// maxUselessPages is how many pages in a row may be empty, or repeat earlier ones.
const maxUselessPages = 200

var errEndless = errors.New("the list never ends")

// trail notices when following cursors leads nowhere.
type trail struct {
	cursors, pages map[uint64]bool // hashed
	useless        int             // pages in a row
}

func newTrail() *trail { return &trail{cursors: map[uint64]bool{}, pages: map[uint64]bool{}} }

// follow takes a page: the cursor that led to it, the one that leads on, and
// something that tells its content from others', which is empty if it has none.
func (t *trail) follow(cursor, next, content string) (repeated bool, err error) {
	t.cursors[xxh3.HashString(cursor)] = true
	repeated = content != "" && t.pages[xxh3.HashString(content)]
	t.pages[xxh3.HashString(content)] = true
	if repeated || content == "" {
		t.useless++
	} else {
		t.useless = 0
	}
	const remedy = "report it to Ody if the next run fails too"
	switch {
	case next == "":
	case t.cursors[xxh3.HashString(next)]:
		err = fmt.Errorf("%w: Ody leads back to a page that was read before: %s", errEndless, remedy)
	case t.useless >= maxUselessPages:
		err = fmt.Errorf("%w: %d pages in a row brought no records: %s", errEndless, maxUselessPages, remedy)
	}
	return repeated, err
}
