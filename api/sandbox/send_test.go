package sandbox_test

import (
	"strings"
	"testing"
	"time"

	"odysync/api/sandbox"
)

const (
	hello   = `{"to":"+15125550123","body":"Hello"}`
	goodbye = `{"to":"+15125550123","body":"Goodbye"}`
)

func (c caller) send(body, key string) reply {
	c.t.Helper()
	return c.call("/v1/api/messages", body, "Idempotency-Key", key)
}

func TestASuccessIsReplayedForADay(t *testing.T) {
	inVirtualTime(t, sandbox.Options{}, func(t *testing.T, c caller) {
		equal(t, "a failure is not kept", c.send(`{"to":"5550123","body":"Hello"}`, "k").status, 400)
		first := c.send(hello, "k")
		equal(t, "first is marked", first.header.Get("Idempotency-Replayed"), "")
		time.Sleep(24*time.Hour - time.Second)
		again := c.send(goodbye, "k")
		equal(t, "replay", again.body, first.body)
		equal(t, "replay is marked", again.header.Get("Idempotency-Replayed"), "true")
		equal(t, "deliveries", c.Deliveries(), []sandbox.Delivery{{ID: first.field("message.id"), To: "+15125550123", Body: "Hello", IdempotencyKey: "k"}})
		time.Sleep(time.Second)
		c.send(hello, "k")
		equal(t, "deliveries after a day", len(c.Deliveries()), 2)
	})
}

func TestSendsWithoutAKeyRepeat(t *testing.T) {
	c := inMemory(t, sandbox.Options{})
	c.send(hello, "")
	c.call("/v1/api/messages", hello, "Authorization", "Bearer ody_test_x")
	equal(t, "deliveries", len(c.Deliveries()), 2)
}

func TestSendPlaysEachUnknown(t *testing.T) {
	equal(t, "flat", inMemory(t, sandbox.Options{SendReply: sandbox.SendFlat}).send(hello, "k").field("id"), "msg_00000001")
	c := inMemory(t, sandbox.Options{SendStatus: 202, SendReply: sandbox.SendEmpty, RefuseReusedKey: true})
	equal(t, "empty", symptom(c.send(hello, "k"), nil), `202 ""`)
	equal(t, "the same body", c.send(hello, "k").status, 202)
	equal(t, "another body", c.send(goodbye, "k").status, 400)
}

func TestRefusedSendsDeliverNothing(t *testing.T) {
	for _, test := range []struct {
		name            string
		opts            sandbox.Options
		body, key, code string
	}{
		{"long key", sandbox.Options{}, hello, strings.Repeat("k", 201), "invalid_argument"},
		{"not JSON", sandbox.Options{}, "to=1", "k", "invalid_argument"},
		{"no text", sandbox.Options{}, `{"to":"+15125550123"}`, "k", "invalid_argument"},
		{"undeliverable", sandbox.Options{Undeliverable: []string{"+15125550123"}}, hello, "k", "invalid_argument"},
		{"no number", sandbox.Options{NoSendingNumber: true}, hello, "k", "failed_precondition"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := inMemory(t, test.opts)
			equal(t, "code", c.send(test.body, test.key).field("error.code"), test.code)
			equal(t, "deliveries", len(c.Deliveries()), 0)
		})
	}
}
