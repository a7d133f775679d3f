package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/api"
	"odysync/api/ody"
	"odysync/checkpoint/ledger"
	"odysync/internal/homedir"
	"odysync/record"
	"odysync/record/rawjson"
	"odysync/submit/rows"
)

// TextOptions are the user's choices for a list of texts. All are optional.
type TextOptions struct {
	Region        string   // numbers without a country code are read as dialled there
	Template      string   // in place of the body column
	Exclude       []string // files of numbers that must get nothing
	AllowOptedOut bool
	Reader        *record.Reader // for the state's contacts and messages
}

type texts struct {
	TextOptions
	client   *ody.Client
	template template
	optOuts  *optOuts
	rules    terms
}

// The columns of a list of texts. Headings are folded: in lower case, with only letters and digits.
var (
	toColumn = rows.Column{Name: "to", Required: true, Lists: true, InContact: true, Like: rows.Matching(
		`(primary|main|default|preferred|home|business|work|other|personal|contact|customer|client|patient|member|recipient|to|e164)*` +
			`(phone|telephone|tel|mobile|mob|cell|cellular|msisdn|gsm|smsnumber|smsphone|e164)+` +
			`(s|numbers?|num|no|value|e164|\d\d?|primary|main|home|work|required)*|(contact|to|recipient)?numbers?|recipients?`)}
	bodyColumn = rows.Column{Name: "body", Required: true, Like: rows.Matching(`(sms)?(text|message|msg|body)+(content)?|smscontent`)}
	keyColumn  = rows.Column{Name: "key", Aliases: []string{"Idempotency-Key"}}
	// The columns that tell the country of a number with no +.
	countryCodeColumn = rows.Column{Name: "countryCode", Many: true, Like: rows.Matching(
		`(phone|mobile)?(countrycode|(country|international)?(dial|diall?ing|calling|phone|isd)(code|prefix)|countryprefix)`)}
	countryColumn = rows.Column{Name: "country", Many: true, Like: rows.Matching(`(phone|mobile)country|countryregion`)}
	nameColumn    = rows.Column{Name: "name", Many: true, OnlyShown: true, Like: rows.Matching(`(first|given|last|family|sur|full|display|contact|customer)name`)}
)

// Texts are messages sent through Ody.
func Texts(client *ody.Client, options TextOptions) (Kind, error) {
	t := &texts{TextOptions: options, client: client}
	var err error
	if t.Region, err = rows.Region(options.Region); err != nil {
		return nil, fmt.Errorf("--region: %w", err)
	}
	body := []rows.Column{bodyColumn}
	if options.Template != "" {
		if t.template, err = parseTemplate(options.Template); err != nil {
			return nil, fmt.Errorf("--template %w", err)
		}
		body = t.template.columns()
	}
	t.rules = terms{
		client: client.Client,
		ledger: ledger.Ledger{Vendor: "ody", Origin: client.Origin, Mode: mode(ody.IsTestKey(client.Key))},
		layout: rows.Layout{AmountsAsShown: options.Template != "", Columns: slices.Concat(
			[]rows.Column{toColumn}, body, []rows.Column{keyColumn, countryCodeColumn, countryColumn, nameColumn}, consentColumns)},
		keyColumn:      keyColumn.Name,
		retryFor:       ody.KeyLifetime - time.Hour, // the hour is for clocks that differ, and the attempt itself
		repeatFor:      7 * 24 * time.Hour,
		repeatIs:       "phone number and text",
		twinIs:         "has the same phone number or key",
		keyTakenRemedy: resendOrSkip,
		suspicious:     []int{http.StatusForbidden, http.StatusConflict},
	}
	return t, nil
}

func (t *texts) terms() terms { return t.rules }

func (t *texts) open(ctx context.Context, p *Plan) error {
	t.optOuts = &optOuts{region: t.Region, reasons: map[string]string{}}
	for _, path := range t.Exclude {
		expanded, err := homedir.Expand(path)
		if err == nil {
			err = t.optOuts.addFile(expanded)
		}
		if err != nil {
			return fmt.Errorf("%w: --exclude %s: %w", ErrInput, path, err)
		}
	}
	if t.AllowOptedOut || p.Exported == nil {
		return nil
	}
	snapshot, err := p.Exported(ctx)
	if err != nil {
		return err
	}
	return errors.Join(t.optOuts.addState(ctx, snapshot, t.Reader, p.Log), snapshot.Close())
}

func (t *texts) prepare(row rows.Row, batch string) (ledger.Candidate, error) {
	// A row that is bad in other ways may still say that its person has opted out.
	to, toErr := t.recipient(row)
	c := ledger.Candidate{Lane: cmp.Or(to, fmt.Sprintf("%.60s", row.Cells["to"])), Label: nameIn(row)}
	var consentErr error
	if !t.AllowOptedOut {
		c.OptOut, consentErr = optOutIn(row)
		if row.Contact != nil && t.Reader.Contact(row.Contact).OptedOut {
			c.OptOut = cmp.Or(c.OptOut, "by the contact's own fields")
		}
	}
	if toErr != nil {
		return c, inColumn("to", toErr)
	}
	c.OptOut = cmp.Or(c.OptOut, t.optOuts.reasonFor(to))

	key, err := t.rules.keyOf(row, batch, to)
	if err != nil {
		return c, err
	}
	if len(key) > ody.LongestKey || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		key = derivedKey(key)
	}
	text, textErr := t.text(row)
	c.Key, c.Content = key, fingerprint(to, text)
	c.Subject = c.Content
	c.Body, err = encode(ody.Message{To: to, Body: text})
	return c, cmp.Or(textErr, consentErr, err)
}

func (t *texts) recipient(row rows.Row) (string, error) {
	numbers := numbersIn(row, t.Reader)
	mobiles := slices.DeleteFunc(slices.Clone(numbers), func(n record.Labelled) bool { return textability(n) < toMobile })
	switch {
	case len(numbers) == 0:
		return "", errors.New("is empty: fill it in or remove the row")
	case len(numbers) > 1 && len(mobiles) != 1 && !row.Header.OfContacts: // they may be several people's
		return "", errors.New("is a list of several numbers, and no single one is marked as mobile: leave one")
	}
	best := slices.MaxFunc(numbers, func(a, b record.Labelled) int { return textability(a) - textability(b) })
	return rows.PhoneIn(best.Value, t.Region, countryOf(row))
}

// How likely a text is to be read, by the label of the number that it goes to.
const (
	toFax = iota
	toLandline
	toAnyLine
	toMobile
)

func textability(number record.Labelled) int {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(number.Label, word) })
	}
	switch {
	case says("mobile", "cell"):
		return toMobile
	case says("fax"):
		return toFax
	case says("home", "work", "business", "office"):
		return toLandline
	}
	return toAnyLine
}

func countryOf(row rows.Row) rows.Cell {
	return cmp.Or(row.First(countryCodeColumn.Name), row.First(countryColumn.Name))
}

// numbersIn lists a row's phone numbers. Our own export of contacts may have them in a JSON list, or nested under some other field.
func numbersIn(row rows.Row, reader *record.Reader) (numbers []record.Labelled) {
	if _, isSet := row.Cells[toColumn.Name]; !isSet && row.Contact != nil && row.Header.Heading(toColumn.Name) == "" {
		return reader.Contact(row.Contact).Phones
	}
	for _, cell := range append(slices.Clip(row.Many), rows.Cell{Column: toColumn.Name, Text: row.Cells[toColumn.Name]}) {
		switch {
		case cell.Column != toColumn.Name, cell.Text == "":
		case strings.HasPrefix(cell.Text, "[") && jsontext.Value(cell.Text).IsValid():
			numbers = append(numbers, reader.Contact([]byte(`{"phones":`+cell.Text+`}`)).Phones...)
		default:
			numbers = append(numbers, record.Labelled{Label: rows.Fold(cell.Heading), Value: cell.Text})
		}
	}
	return numbers
}

func nameIn(row rows.Row) (name string) {
	for _, cell := range row.Many {
		if cell.Column == nameColumn.Name && !strings.Contains(name, cell.Text) {
			name += " " + cell.Text
		}
	}
	return strings.ToValidUTF8(strings.TrimSpace(name), "?")
}

func (t *texts) text(row rows.Row) (string, error) {
	if t.Template != "" {
		return t.template.fill(row)
	}
	return row.Cells["body"], inColumn("body", checkBody(row.Cells["body"]))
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
	return receipt{vendorID: sent.ID, requestID: sent.RequestID, replayed: sent.Replayed, problem: sent.Problem}, err
}

// collect has nothing to ask: Ody gives no delivery receipts.
func (t *texts) collect(context.Context, *Plan) error { return nil }

func (t *texts) Headings() []string { return []string{"to", "key", "name"} }

func (t *texts) Cells(row ledger.PlannedRow) []string {
	return []string{row.Lane, idempotencyKey(row, row.Resends), row.Label}
}

func (t *texts) Preview(row ledger.PlannedRow) any {
	return struct {
		Key  string `json:"key"`
		To   string `json:"to"`
		Body string `json:"body"`
	}{idempotencyKey(row, resendsOnceTried(row)), row.Lane, textOf(row)}
}

func textOf(row ledger.PlannedRow) string {
	for name, value := range rawjson.Members(row.Body) {
		if string(name) == `"body"` {
			return string(rawjson.Text(value))
		}
	}
	return ""
}
