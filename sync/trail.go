package sync

import (
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"odysync/api/ody"
)

// maxBarren is how many pages in a row may be empty, or repeat earlier ones.
const maxBarren = 200

var errEndless = errors.New("the list never ends")

// trail notices when following cursors leads nowhere.
type trail struct {
	cursors, pages map[uint64]bool
	barren         int
}

func (t *trail) follow(cursor string, page ody.Page) error {
	if t.cursors == nil {
		t.cursors, t.pages = map[uint64]bool{}, map[uint64]bool{0: true}
	}
	t.cursors[xxh3.HashString(cursor)] = true
	var ends uint64
	if count := len(page.Records); count > 0 {
		ends = xxh3.HashString(page.Records[0].ID + "\n" + page.Records[count-1].ID)
	}
	if t.barren++; !t.pages[ends] {
		t.pages[ends], t.barren = true, 0
	}
	switch {
	case page.Next == "":
		return nil
	case t.cursors[xxh3.HashString(page.Next)]:
		return fmt.Errorf("%w: Ody returned a cursor that it had returned before: report it to Ody if the next run fails too", errEndless)
	case t.barren >= maxBarren:
		return fmt.Errorf("%w: %d pages in a row brought no records: report it to Ody if the next run fails too", errEndless, maxBarren)
	}
	return nil
}
