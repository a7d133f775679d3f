package sandbox

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"
)

// Webhook is one event that Toden has raised.
type Webhook struct {
	Delivery, Event, VerificationID string
	Body                            []byte
}

// Webhooks returns the events raised so far, check by check and oldest first.
// The sandbox posts none itself: the caller chooses their order and repeats.
func (s *Server) Webhooks() []Webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	var hooks []Webhook
	for _, v := range s.checks.all {
		for i, st := range v.history(time.Now()) {
			events := []string{"status_updated"}
			if i == 0 {
				events = []string{"started"}
			}
			if st.ended() {
				events = append(events, endEvents[st.status])
			}
			for _, event := range events {
				hooks = append(hooks, v.webhook(fmt.Sprintf("%s_%d_%s", v.VerificationID, i, event), "verification."+event, st))
			}
		}
	}
	return hooks
}

func (v *verification) webhook(name, event string, st stage) Webhook {
	data := v.describe(st)
	data["requestId"], data["idNumber"] = v.RequestID, v.IDNumber
	return Webhook{
		Delivery: "dlv_" + name, Event: event, VerificationID: v.VerificationID,
		Body: toJSON(object{"id": "evt_" + name, "event": event, "createdAt": timestamp(st.at), "data": data}),
	}
}

// Request returns the webhook as Toden would post it to url now, signed both
// ways. Delete X-Myaza-Signature or X-Myaza-Signature-V2 to play only the other.
func (w Webhook) Request(ctx context.Context, url, secret string) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(w.Body))
	if err != nil {
		return nil, err
	}
	sign := func(text []byte) string {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(text)
		return hex.EncodeToString(mac.Sum(nil))
	}
	now := time.Now().Unix()
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-Myaza-Delivery", w.Delivery)
	r.Header.Set("X-Myaza-Signature", "sha256="+sign(w.Body))
	r.Header.Set("X-Myaza-Signature-V2", fmt.Sprintf("t=%d,v1=%s", now, sign(fmt.Appendf(nil, "%d.%s", now, w.Body))))
	return r, nil
}
