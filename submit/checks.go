package submit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"odysync/api"
	"odysync/api/toden"
	"odysync/checkpoint/ledger"
	"odysync/submit/rows"
)

type checks struct {
	client *toden.Client
	dates  rows.BirthDates
	rules  terms
	// hasPast is whether the ledger may hold checks under their former fingerprints.
	hasPast bool
}

// The columns of a list of checks. Headings are folded: in lower case, with only letters and digits.
var checkColumns = []rows.Column{
	{Name: "country", Required: true, Like: rows.Matching(`(id|issuing)?country(code|iso)?|countryofissue`)},
	{Name: "idType", Required: true, Like: rows.Matching(`(id|identity|identification|document|doc)type|typeofid|meansof(id|identification)`)},
	{Name: "idNumber", Required: true, Like: func(heading string) bool { return isIDNumberHeading(heading) || idTypeIn(heading) != "" }},
	{Name: "externalUserId", Required: true, Like: rows.Matching(`(external|user|customer|client|member|applicant)+(id|no|number|ref|reference)`)},
	{Name: "requestId", Aliases: []string{"metadata.requestId"}},
	{Name: "firstName", Aliases: []string{"userData.firstName", "given name"}, Like: rows.Matching(`(customer|client|legal)?(firstname|givenname|forename|fname)s?(required|optional)?`)},
	{Name: "lastName", Aliases: []string{"userData.lastName", "surname", "family name"}, Like: rows.Matching(`(customer|client|legal)?(lastname|familyname|surname|lname)+(required|optional)?`)},
	{Name: "dateOfBirth", Aliases: []string{"userData.dateOfBirth", "dob", "birth date"},
		Like: rows.Matching(`(customer|client)?(dateofbirth|dob|birthdate|birthday|born)+(format)?([dmy]{3,9})?(required|optional)?`)},
}

var isIDNumberHeading = rows.Matching(`(id|identity|identification|document)(number|no|num)`)

// Checks are identity checks made by Toden.
func Checks(client *toden.Client, dateOrder rows.DateOrder) Kind {
	return &checks{client: client, dates: rows.BirthDates{Order: dateOrder}, rules: terms{
		client:          client.Client,
		ledger:          ledger.Ledger{Vendor: "toden", Origin: client.Origin, Mode: mode(toden.IsTestKey(client.Key))},
		layout:          rows.Layout{Columns: checkColumns, Metadata: true},
		keyColumn:       "requestId",
		preparedInOrder: true,
		retryFor:        forever,
		repeatFor:       forever,
		repeatIs:        "user, country, ID type and number",
		twinIs:          "has the same user and ID type, or the same requestId,",
		correctable:     toden.DataMismatch,
		keyTakenRemedy:  "look it up in Toden; to have this row checked, submit it alone, with a new requestId or --batch and --allow-repeats",
		suspicious:      []int{http.StatusInternalServerError},
		sensitive:       true,
		limit:           toden.DefaultLimit,
		window:          toden.LimitWindow,
	}}
}

func (c *checks) terms() terms { return c.rules }

func (c *checks) open(_ context.Context, p *Plan) error {
	c.hasPast = !p.First
	return nil
}

func (c *checks) prepare(row rows.Row, batch string) (ledger.Candidate, error) {
	// With its columns mixed up, a bad row may have an ID number for a user id.
	bad := ledger.Candidate{Label: maskLongNumbers(hideID(row.Cells["externalUserId"], row.Cells["idNumber"]))}
	check, err := c.read(row)
	if err != nil || row.Err != nil {
		return bad, err
	}
	key, err := c.rules.keyOf(row, batch, check.ExternalUserID, check.IDType)
	if err != nil {
		return bad, err
	}
	if own := row.Cells["requestId"]; hideID(own, check.IDNumber) != own {
		return bad, errors.New("requestId holds the ID number, which would then stay on record: use your own record's id")
	}
	candidate := ledger.Candidate{Key: key}
	candidate.Content, candidate.Subject, candidate.FormerSubjects = c.fingerprints(check)
	if former := withoutNewHeadings(check, row.Header); former.UserData != check.UserData {
		candidate.FormerContent, _, _ = c.fingerprints(former)
	}
	check.Metadata["requestId"] = key
	candidate.Body, err = encode(check)
	return candidate, cmp.Or(
		inColumn("externalUserId", rows.CheckText(check.ExternalUserID)),
		inColumn("firstName", rows.CheckText(check.UserData.FirstName)),
		inColumn("lastName", rows.CheckText(check.UserData.LastName)), err)
}

// withoutNewHeadings is the check as release 0.1.0 submitted it, which knew a column only by its names.
func withoutNewHeadings(check toden.Check, header *rows.Header) toden.Check {
	person := &check.UserData
	for column, value := range map[string]*string{"firstName": &person.FirstName, "lastName": &person.LastName, "dateOfBirth": &person.DateOfBirth} {
		if header.Recognised(column) {
			*value = ""
		}
	}
	return check
}

func (c *checks) fingerprints(check toden.Check) (content, subject []byte, formerSubjects [][]byte) {
	// The number enters a fingerprint as three bytes only. That tells an edit, yet
	// thousands of 11-digit numbers fit, so trying them all does not bring it back.
	number := toden.Significant(check.IDNumber)
	identify := func(user string) []string {
		return []string{user, check.Country, check.IDType, string(fingerprint(user, number)[:3])}
	}
	var metadata []string
	for name, value := range check.Metadata {
		metadata = append(metadata, strings.ToLower(name)+"\n"+hideID(value, check.IDNumber))
	}
	slices.Sort(metadata)
	person := []string{check.UserData.FirstName, check.UserData.LastName, check.UserData.DateOfBirth}
	content = fingerprint(slices.Concat(identify(check.ExternalUserID), person, metadata)...)

	// With one number, U-7 and u7 are one person, and so are 000123 and 123.
	typed := rows.Fold(check.ExternalUserID)
	if strings.Trim(typed, "0123456789") != "" {
		return content, fingerprint(identify(typed)...), nil
	}
	user := strings.TrimLeft(typed, "0")
	// Release 0.1.0 kept the zeros, and a spreadsheet may since have taken any number of them.
	const widestPadding = 16
	for padded := "0" + user; c.hasPast && len(padded) <= max(widestPadding, len(typed)); padded = "0" + padded {
		formerSubjects = append(formerSubjects, fingerprint(identify(padded)...))
	}
	return content, fingerprint(identify(user)...), formerSubjects
}

func (c *checks) read(row rows.Row) (check toden.Check, err error) {
	check.UserData.FirstName, check.UserData.LastName = row.Cells["firstName"], row.Cells["lastName"]
	check.Metadata = map[string]string{}
	maps.Copy(check.Metadata, row.Metadata)
	var first error
	for _, field := range []struct {
		column string
		value  *string
		read   func(string) (string, error)
	}{
		{"country", &check.Country, readCountry},
		{"idType", &check.IDType, func(cell string) (string, error) { return readIDType(cell, row.Header.Heading("idNumber")) }},
		{"idNumber", &check.IDNumber, func(cell string) (string, error) { return readIDNumber(cell, check.Country, check.IDType) }},
		{"externalUserId", &check.ExternalUserID, readUserID},
		{"dateOfBirth", &check.UserData.DateOfBirth, func(string) (string, error) { return c.dates.Read(row, "dateOfBirth") }},
	} {
		if cell := row.Cells[field.column]; cell != "" {
			*field.value, err = field.read(cell)
			// A bad row's date still tells of the column's order.
			if errors.Is(err, rows.ErrMixedDates) {
				return check, inColumn(field.column+":", err)
			}
			first = cmp.Or(first, inColumn(field.column, err))
		}
	}
	return check, first
}

func (c *checks) describe(context.Context, *Plan) ([]Fact, error) { return nil, nil }

func (c *checks) submit(ctx context.Context, _ ledger.PlannedRow, r api.Request) (receipt, error) {
	v, err := c.client.Verify(ctx, r)
	result := ledger.CheckResult{Status: v.Status}
	if !v.Running() {
		result.Stage = ledger.CheckPaused // a repeat may find the check ended, but only a poll gives the reason
	}
	return receipt{vendorID: v.ID, requestID: v.RequestID, result: result, replayed: v.Existed, foreign: v.Foreign}, err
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
	return []string{"externalUserId", "idType", "idNumber", "requestId", "status", "reasonCode", "next_step", "checkStatus"}
}

func (c *checks) Cells(row ledger.PlannedRow) []string {
	if len(row.Body) == 0 {
		return []string{row.Label, "", "", "", "", "", "", ""}
	}
	check := masked(row)
	var v toden.Verification
	if row.Verdict != ledger.Conflict && row.Verdict != ledger.Bad { // the result is of the row as it was, not as it is
		v = toden.Verification{Status: row.Status, CheckStatus: row.CheckStatus, ReasonCode: row.ReasonCode}
	}
	return []string{check.ExternalUserID, check.IDType, check.IDNumber, row.Key, v.Status, v.ReasonCode, v.NextStep(), v.CheckStatus}
}
