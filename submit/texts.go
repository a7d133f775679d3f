package submit

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint/ledger"
	"odysync/submit/rows"
)

type texts struct {
	client *ody.Client
	region string
	rules  terms
}

// Texts are messages sent through Ody. Numbers without a country code are read as dialled in region.
func Texts(client *ody.Client, region string) Kind {
	return &texts{client, region, terms{
		client: client.Client,
		ledger: ledger.Ledger{Vendor: "ody", Origin: client.Origin, Mode: mode(ody.IsTestKey(client.Key))},
		layout: rows.Layout{
			Required: []string{"to", "body"}, Optional: []string{"key"},
			Aliases: map[string]string{"Idempotency-Key": "key"},
		},
		keyColumn: "key",
		retryFor:  ody.KeyLifetime - time.Hour, // the hour is for clocks that differ, and the attempt itself
		repeatFor: 7 * 24 * time.Hour,
		repeatIs:  "recipient and body",
	}}
}

func (t *texts) terms() terms { return t.rules }

func (t *texts) prepare(row rows.Row, batch string) (ledger.Candidate, error) {
	to, err := rows.Phone(row.Cells["to"], t.region)
	if err != nil {
		return ledger.Candidate{}, inColumn("to", err)
	}
	key, err := t.rules.keyOf(row, batch, to)
	if err != nil {
		return ledger.Candidate{}, err
	}
	if len(key) > ody.LongestKey || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		key = derivedKey(key)
	}
	body, err := encode(ody.Message{To: to, Body: row.Cells["body"]})
	content := fingerprint(to, row.Cells["body"])
	return ledger.Candidate{Row: row.Number, Key: key, Lane: to, Content: content, Subject: content, Body: body}, err
}

// idempotencyKey is the row's key, unless something else had taken that and the user chose to resend.
func idempotencyKey(row ledger.PlannedRow, resends int) string {
	if resends == 0 {
		return row.Key
	}
	return derivedKey(row.Key, row.Lane, strconv.Itoa(resends))
}

func (t *texts) submit(ctx context.Context, row ledger.PlannedRow, r api.Request) (receipt, error) {
	sent, err := t.client.Send(ctx, idempotencyKey(row, resendsOnceTried(row)), r)
	return receipt{vendorID: sent.ID, requestID: sent.RequestID, replayed: sent.Replayed}, err
}

// collect has nothing to ask: Ody gives no delivery receipts.
func (t *texts) collect(context.Context, *Plan) error { return nil }

func (t *texts) Headings() []string { return []string{"to", "key"} }

func (t *texts) Cells(row ledger.PlannedRow) []string {
	return []string{row.Lane, idempotencyKey(row, row.Resends)}
}

func (t *texts) Preview(row ledger.PlannedRow) any {
	return struct {
		Key string `json:"key"`
		ody.Message
	}{idempotencyKey(row, resendsOnceTried(row)), messageOf(row)}
}

func messageOf(row ledger.PlannedRow) (message ody.Message) {
	_ = json.Unmarshal(row.Body, &message) // prepare wrote it
	return message
}
