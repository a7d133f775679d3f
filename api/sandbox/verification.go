package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// verification is a check and its history, of which the later stages may lie in the future.
type verification struct {
	Check
	payload []byte
	stages  []stage
}

type stage struct {
	at                 time.Time
	status, reasonCode string
	attempt            int // from 2, once a reviewer has reopened the check
}

// endEvents names the webhook event of each status that ends a check.
var endEvents = map[string]string{
	"approved": "completed", "verified": "completed", "not_found": "not_found", "error": "error",
	"declined": "failed", "failed": "failed", "abandoned": "failed", "expired": "failed", "cancelled": "failed",
}

func (st stage) ended() bool { return endEvents[st.status] != "" }

// Outcome returns how a check ends unless a reviewer steps in: an ID number that
// ends in 00 is not found, one that ends in 99 does not match, and the rest pass.
func (s *Server) Outcome(idNumber string) (status, reasonCode string) {
	status, older := "approved", "verified"
	switch {
	case strings.HasSuffix(idNumber, "00"):
		status, older, reasonCode = "declined", "not_found", "identity_not_found"
	case strings.HasSuffix(idNumber, "99"):
		status, older, reasonCode = "declined", "failed", "document_data_mismatch"
	}
	if s.opts.Toden.OlderStatuses {
		return older, reasonCode
	}
	return status, reasonCode
}

// Review gives a check a status now, as a reviewer would, in place of any result
// still to come. A check that had ended gains an attempt.
func (s *Server) Review(verificationID, status, reasonCode string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.checks.byID[verificationID]
	if v == nil {
		panic(fmt.Sprintf("sandbox: Toden has no check %q", verificationID))
	}
	now := time.Now()
	current := v.stageAt(now)
	next := stage{at: now, status: status, reasonCode: reasonCode, attempt: current.attempt}
	if current.ended() {
		next.attempt = max(current.attempt, 1) + 1
	}
	v.stages = append(v.history(now), next)
}

func (s *Server) startCheck(check Check, x *exchange) *verification {
	account := &s.opts.Toden
	check.VerificationID = fmt.Sprintf("ver_%016x", mix(mix(s.opts.Seed)+uint64(len(s.checks.all))))
	result := stage{at: x.now.Add(cmp.Or(account.CheckTime, time.Second))}
	result.status, result.reasonCode = s.Outcome(check.IDNumber)
	v := &verification{
		Check: check, payload: x.payload,
		stages: []stage{{at: x.now, status: cmp.Or(account.FirstStatus, "processing")}, result},
	}
	s.checks.all = append(s.checks.all, v)
	s.checks.byID[v.VerificationID], s.checks.byRequestID[v.RequestID] = v, v
	return v
}

// history returns the stages reached so far, always the first among them.
func (v *verification) history(now time.Time) []stage {
	ahead := slices.IndexFunc(v.stages, func(st stage) bool { return st.at.After(now) })
	if ahead < 0 {
		return v.stages
	}
	return v.stages[:max(ahead, 1)]
}

func (v *verification) stageAt(now time.Time) stage {
	history := v.history(now)
	return history[len(history)-1]
}

// describe returns what status replies and webhooks both say of a stage.
func (v *verification) describe(st stage) object {
	fields := object{"verificationId": v.VerificationID, "status": st.status}
	if st.reasonCode != "" {
		fields["reasonCode"], fields["reason"] = st.reasonCode, strings.ReplaceAll(st.reasonCode, "_", " ")
	}
	if st.ended() {
		fields["completedAt"] = timestamp(st.at)
	}
	if st.attempt > 0 {
		fields["attempt"] = st.attempt
	}
	return fields
}

func timestamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }
