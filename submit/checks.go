package submit

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"odysync/api"
	"odysync/api/toden"
	"odysync/checkpoint/ledger"
	"odysync/submit/rows"
)

type checks struct {
	client    *toden.Client
	dateOrder rows.DateOrder
	rules     terms
}

// Checks are identity checks made by Toden.
func Checks(client *toden.Client, dateOrder rows.DateOrder) Kind {
	return &checks{client, dateOrder, terms{
		client: client.Client,
		ledger: ledger.Ledger{Vendor: "toden", Origin: client.Origin, Mode: mode(toden.IsTestKey(client.Key))},
		layout: rows.Layout{
			Required: []string{"country", "idType", "idNumber", "externalUserId"},
			Optional: []string{"requestId", "firstName", "lastName", "dateOfBirth"},
			Metadata: true,
			Aliases: map[string]string{
				"metadata.requestId": "requestId",
				"userData.firstName": "firstName", "given name": "firstName",
				"userData.lastName": "lastName", "surname": "lastName", "family name": "lastName",
				"userData.dateOfBirth": "dateOfBirth", "dob": "dateOfBirth", "birth date": "dateOfBirth",
			},
		},
		keyColumn: "requestId",
		retryFor:  forever,
		repeatFor: forever,
		repeatIs:  "user, country, ID type and number",
		sensitive: true,
		limit:     toden.DefaultLimit,
		window:    toden.LimitWindow,
	}}
}

func (c *checks) terms() terms { return c.rules }

func (c *checks) prepare(row rows.Row, batch string) (ledger.Candidate, error) {
	check, err := c.read(row)
	if err != nil {
		return ledger.Candidate{}, err
	}
	key, err := c.rules.keyOf(row, batch, check.ExternalUserID, check.IDType)
	if err != nil {
		return ledger.Candidate{}, err
	}
	if own := row.Cells["requestId"]; hideID(own, check.IDNumber) != own {
		return ledger.Candidate{}, errors.New("requestId holds the ID number, which would then stay on record: use your own record's id")
	}

	// The number enters a fingerprint as three bytes only. That tells an edit, yet
	// thousands of 11-digit numbers fit, so trying them all does not bring it back.
	identify := func(user string) []string {
		return []string{user, check.Country, check.IDType, string(fingerprint(user, toden.Significant(check.IDNumber))[:3])}
	}
	var metadata []string
	for name, value := range check.Metadata {
		metadata = append(metadata, strings.ToLower(name)+"\n"+hideID(value, check.IDNumber))
	}
	slices.Sort(metadata)
	person := []string{check.UserData.FirstName, check.UserData.LastName, check.UserData.DateOfBirth}

	check.Metadata["requestId"] = key
	body, err := encode(check)
	return ledger.Candidate{
		Row: row.Number, Key: key, Body: body,
		Subject: fingerprint(identify(rows.Fold(check.ExternalUserID))...), // with one number, U-7 and u7 are one person
		Content: fingerprint(slices.Concat(identify(check.ExternalUserID), person, metadata)...),
	}, err
}

func (c *checks) read(row rows.Row) (check toden.Check, err error) {
	check.UserData.FirstName, check.UserData.LastName = row.Cells["firstName"], row.Cells["lastName"]
	check.Metadata = map[string]string{}
	maps.Copy(check.Metadata, row.Metadata)
	for _, field := range []struct {
		column string
		value  *string
		read   func(string) (string, error)
	}{
		{"country", &check.Country, readCountry},
		{"idType", &check.IDType, readIDType},
		{"idNumber", &check.IDNumber, func(cell string) (string, error) { return readIDNumber(cell, check.Country, check.IDType) }},
		{"externalUserId", &check.ExternalUserID, readUserID},
		{"dateOfBirth", &check.UserData.DateOfBirth, func(cell string) (string, error) { return rows.BirthDate(cell, c.dateOrder) }},
	} {
		if cell := row.Cells[field.column]; cell != "" {
			if *field.value, err = field.read(cell); err != nil {
				return check, inColumn(field.column, err)
			}
		}
	}
	return check, nil
}

func (c *checks) submit(ctx context.Context, _ ledger.PlannedRow, r api.Request) (receipt, error) {
	v, requestID, err := c.client.Verify(ctx, r)
	result := ledger.CheckResult{Status: v.Status}
	if !v.Running() {
		result.Stage = ledger.CheckPaused // a repeat may find the check ended, but only a poll gives the reason
	}
	return receipt{vendorID: v.ID, requestID: requestID, result: result}, err
}

func checkOf(row ledger.PlannedRow) (check toden.Check) {
	_ = json.Unmarshal(row.Body, &check) // prepare wrote it
	return check
}

// masked is the row's check with its ID number hidden, wherever the user has put it.
func masked(row ledger.PlannedRow) toden.Check {
	check := checkOf(row)
	number := check.IDNumber
	for _, text := range []*string{&check.ExternalUserID, &check.UserData.FirstName, &check.UserData.LastName} {
		*text = hideID(*text, number)
	}
	for name, value := range check.Metadata {
		if name != "requestId" {
			check.Metadata[name] = hideID(value, number)
		}
	}
	check.IDNumber = maskID(number)
	return check
}

func (c *checks) Preview(row ledger.PlannedRow) any { return masked(row) }

func (c *checks) Headings() []string {
	return []string{"externalUserId", "idType", "idNumber", "requestId", "status", "reasonCode", "next_step"}
}

func (c *checks) Cells(row ledger.PlannedRow) []string {
	check := masked(row)
	var v toden.Verification
	if row.Verdict != ledger.Conflict { // the result is of the row as it was, not as it is
		v = toden.Verification{Status: row.Status, ReasonCode: row.ReasonCode}
	}
	return []string{check.ExternalUserID, check.IDType, check.IDNumber, row.Key, v.Status, v.ReasonCode, v.NextStep()}
}
