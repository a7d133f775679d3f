package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
)

const goodNumber = "01234567891"

func check(requestID, idNumber string) string {
	return fmt.Sprintf(`{"country":"NG","idType":"bvn","idNumber":%q,"externalUserId":"u1","metadata":{"requestId":%q,"plan":"gold"}}`, idNumber, requestID)
}

func (c caller) verify(requestID, idNumber string) reply {
	c.t.Helper()
	return c.call("/api/kyc/verify", check(requestID, idNumber))
}

func TestACheckIsChargedOnceAndReachesItsResult(t *testing.T) {
	for _, tc := range []struct {
		older          bool
		number, result string
	}{
		{false, goodNumber, `["approved"]`},
		{false, "01234567800", `["declined","identity_not_found"]`},
		{false, "01234567899", `["declined","document_data_mismatch"]`},
		{true, goodNumber, `["verified"]`},
		{true, "01234567800", `["not_found","identity_not_found"]`},
	} {
		opts := sandbox.Options{Toden: sandbox.TodenOptions{CheckTime: time.Minute, OlderStatuses: tc.older}}
		inVirtualTime(t, opts, func(t *testing.T, c caller) {
			first := c.verify("kyc-1", tc.number)
			equal(t, "first status", first.status, 202)
			equal(t, "first reply", first.field("[status,externalUserId,metadata]"), `["processing","u1",{"plan":"gold","requestId":"kyc-1"}]`)
			time.Sleep(time.Minute)
			status := c.call("/api/v1/status/"+first.field("verificationId"), "")
			equal(t, "result", status.field("[status,reasonCode]"), tc.result)
			equal(t, "holds the number", strings.Contains(status.body, tc.number), false)
			equal(t, "a repeat", c.verify("kyc-1", "99999999991").field("[verificationId,status]"), status.field("[verificationId,status]"))
			equal(t, "charges", len(c.Charges()), 1)
			equal(t, "charged number", c.Charges()[0].IDNumber, tc.number)
		})
	}
}

func TestTodenRefusalsChargeNothing(t *testing.T) {
	good := check("kyc-1", goodNumber)
	for _, test := range []struct {
		want    string
		account sandbox.TodenOptions
		body    string
	}{
		{"400 Bad Request", sandbox.TodenOptions{}, check("kyc-1", "1234567891")},
		{"401 Unauthorized", sandbox.TodenOptions{Key: todenKey}, good},
		{"402 Insufficient credit", sandbox.TodenOptions{Credit: -1}, good},
		{"403 Forbidden", sandbox.TodenOptions{ForeignRequests: []string{"kyc-1"}}, good},
		{"403 business_not_approved", sandbox.TodenOptions{NotApproved: true}, good},
		{"403 id_type_not_allowed", sandbox.TodenOptions{AllowedIDTypes: []string{"nin"}}, good},
		{"422 missing_documents", sandbox.TodenOptions{}, strings.Replace(good, "bvn", "passport", 1)},
	} {
		t.Run(test.want, func(t *testing.T) {
			c := inMemory(t, sandbox.Options{Toden: test.account})
			got := c.call("/api/kyc/verify", test.body, "Authorization", "Bearer pk_test_x")
			equal(t, "refusal", fmt.Sprint(got.status, " ", got.field("error")), test.want)
			equal(t, "charges", len(c.Charges()), 0)
		})
	}
}

func TestCreditRunsOutAndRepeatsStayFree(t *testing.T) {
	c := inMemory(t, sandbox.Options{Toden: sandbox.TodenOptions{Credit: 1}})
	statuses := []int{c.verify("a", goodNumber).status, c.verify("b", goodNumber).status, c.verify("a", goodNumber).status}
	equal(t, "statuses", statuses, []int{202, 402, 202})
}

func TestTodenPlaysEachUnknown(t *testing.T) {
	account := sandbox.TodenOptions{FirstStatus: "pending", NoRequestIDEcho: true, RefuseReusedKey: true}
	inVirtualTime(t, sandbox.Options{Toden: account}, func(t *testing.T, c caller) {
		equal(t, "reply", c.verify("a", goodNumber).field("[status,metadata]"), `["pending",{"plan":"gold"}]`)
		equal(t, "a stranger", c.call("/api/kyc/status/stranger", "").status, 404)
		reused := c.verify("a", "99999999991")
		equal(t, "another body", reused.status, 409)
		equal(t, "quota", quota(reused.header, "RateLimit-"), "100 97 900")
	})
}

func TestTodenAllowsAHundredRequestsInFifteenMinutes(t *testing.T) {
	inVirtualTime(t, sandbox.Options{}, func(t *testing.T, c caller) {
		for i := range 50 {
			id := c.verify(fmt.Sprint("kyc-", i), goodNumber).field("verificationId")
			equal(t, "poll", c.call("/api/kyc/status/"+id, "").status, 200)
		}
		equal(t, "one more", c.verify("late", goodNumber).status, 429)
		equal(t, "Ody is apart", c.get("calls").status, 200)
		time.Sleep(15 * time.Minute)
		equal(t, "the next window", c.verify("late", goodNumber).status, 202)
	})
}

func TestWebhooksFollowACheckThroughAReview(t *testing.T) {
	inVirtualTime(t, sandbox.Options{}, func(t *testing.T, c caller) {
		id := c.verify("kyc-1", "01234567800").field("verificationId")
		equal(t, "events at first", len(c.Webhooks()), 1)
		time.Sleep(time.Hour)
		c.Review(id, "in_review", "")
		var events []string
		deliveries := map[string]bool{}
		for _, hook := range c.Webhooks() {
			events = append(events, gjson.GetBytes(hook.Body, "[event,data.status,data.attempt]").Raw)
			deliveries[hook.Delivery] = true
		}
		equal(t, "events", events, []string{
			`["verification.started","processing"]`,
			`["verification.status_updated","declined"]`,
			`["verification.failed","declined"]`,
			`["verification.status_updated","in_review",2]`,
		})
		equal(t, "distinct deliveries", len(deliveries), 4)
	})
}

func TestWebhooksAreSignedBothWays(t *testing.T) {
	inVirtualTime(t, sandbox.Options{}, func(t *testing.T, _ caller) {
		request, err := sandbox.Webhook{Delivery: "d1", Body: []byte("{}")}.Request(t.Context(), "http://127.0.0.1/", "secret")
		if err != nil {
			t.Fatal(err)
		}
		// The digests are from: printf TEXT | openssl dgst -sha256 -hmac secret
		equal(t, "older", request.Header.Get("X-Myaza-Signature"), "sha256=77325902caca812dc259733aacd046b73817372c777b8d95b402647474516e13")
		equal(t, "newer", request.Header.Get("X-Myaza-Signature-V2"), "t=946684800,v1=52a112c5f5344a5ce81c62cf574b2ef20f872b7a50da496a8a6857ef59f5d654")
		equal(t, "delivery", request.Header.Get("X-Myaza-Delivery"), "d1")
	})
}
