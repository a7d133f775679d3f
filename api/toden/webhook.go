package toden

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Why a webhook is refused.
var (
	ErrSignature = errors.New("the signature is missing or wrong: check TODEN_WEBHOOK_SECRET")
	errNoEvent   = errors.New("the body is not a JSON object")
)

// Webhook is one delivery of an event.
type Webhook struct {
	Delivery     string // the same in every repeat
	Verification        // zero unless the event is about a check
}

// ReadWebhook authenticates a delivery before it reads anything in it.
func ReadWebhook(header http.Header, body []byte, secret string) (Webhook, error) {
	if !signed(header, body, secret) {
		return Webhook{}, ErrSignature
	}
	var event struct {
		ID        field `json:"id"`
		Name      field `json:"event"`
		CreatedAt field `json:"createdAt"`
		Data      field `json:"data"`
	}
	if decode(body, &event) != nil {
		return Webhook{}, errNoEvent
	}
	hook := Webhook{Delivery: cmp.Or(header.Get("X-Myaza-Delivery"), string(event.ID), fmt.Sprintf("%x", sha256.Sum256(body)))}
	if strings.HasPrefix(string(event.Name), "verification.") {
		hook.Verification = readVerification([]byte(event.Data))
		if raised := event.CreatedAt.time(); !raised.IsZero() {
			hook.At = raised
		}
	}
	return hook, nil
}

// signed accepts either of Toden's signatures. The second one's age is not held
// against it: the first has none, and a replayed event changes nothing.
func signed(header http.Header, body []byte, secret string) bool {
	matches := func(signature, prefix string) bool {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(prefix))
		mac.Write(body)
		given, err := hex.DecodeString(signature)
		return err == nil && hmac.Equal(given, mac.Sum(nil))
	}
	if signature, ok := strings.CutPrefix(header.Get("X-Myaza-Signature"), "sha256="); ok && matches(signature, "") {
		return true
	}
	parts := map[string]string{}
	for part := range strings.SplitSeq(header.Get("X-Myaza-Signature-V2"), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[name] = value
	}
	return matches(parts["v1"], parts["t"]+".")
}
