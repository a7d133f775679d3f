package sandbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"time"
)

// ExpireCursors makes every cursor issued so far stale.
func (s *Server) ExpireCursors() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cursorEpoch++
}

// issueCursor seals a place in a list and the time. The alphabet has +, / and =
// on purpose: a client that does not escape them sends back another cursor.
func (s *Server) issueCursor(list string, below int, now time.Time) string {
	claim := binary.BigEndian.AppendUint64(nil, uint64(below))
	claim = binary.BigEndian.AppendUint64(claim, uint64(now.UnixNano()))
	seal := hmac.New(sha256.New, fmt.Append(nil, s.opts.Seed, list, s.cursorEpoch))
	seal.Write(claim)
	return base64.StdEncoding.EncodeToString(seal.Sum(claim)[:32])
}

func (s *Server) readCursor(list, cursor string, now time.Time) (below int, ok bool) {
	claim, err := base64.StdEncoding.DecodeString(cursor)
	if err != nil || len(claim) < 16 {
		return 0, false
	}
	below = int(binary.BigEndian.Uint64(claim))
	issued := time.Unix(0, int64(binary.BigEndian.Uint64(claim[8:])))
	fresh := s.opts.CursorLifetime == 0 || now.Sub(issued) < s.opts.CursorLifetime
	return below, fresh && cursor == s.issueCursor(list, below, issued)
}
