package batch

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestHowItemsAreGrouped(t *testing.T) {
	for _, c := range []struct {
		name    string
		options Options[int]
		gap     time.Duration // between items; a commit takes a second
		want    string
	}{
		{name: "a burst shares a commit", want: "[[1 2 3 4]]"},
		{name: "a full batch goes at once", options: Options[int]{Size: func(n int) int { return n }, MaxSize: 3}, want: "[[1 2] [3] [4]]"},
		{name: "a trickle goes one by one", gap: 2 * linger, want: "[[1] [2] [3] [4]]"},
		{name: "a backlog builds during a commit", options: Options[int]{Backlog: 10}, gap: 2 * linger, want: "[[1] [2 3 4]]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var got [][]int
				w := Start(c.options, func(batch []int) error {
					got = append(got, batch)
					time.Sleep(time.Second)
					return nil
				})
				var err error
				for n := 1; n <= 4; n++ {
					err = errors.Join(err, w.Add(n))
					time.Sleep(c.gap)
				}
				if err := errors.Join(err, w.Close()); err != nil || fmt.Sprint(got) != c.want {
					t.Errorf("committed %v, want %s: %v", got, c.want, err)
				}
			})
		})
	}
}

func TestNothingIsCommittedAfterAFailure(t *testing.T) {
	full, commits := errors.New("the disk is full"), 0
	w := Start(Options[int]{}, func([]int) error {
		if commits++; commits == 2 {
			return full
		}
		return nil
	})
	if err := w.Commit(1); err != nil {
		t.Fatal(err)
	}
	for i, err := range []error{w.Commit(2), w.Commit(3), w.Add(4), w.Close()} {
		if !errors.Is(err, full) || commits != 2 {
			t.Errorf("call %d returned %v, after %d commits", i, err, commits)
		}
	}
}
