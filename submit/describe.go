package submit

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"
)

const sampleTexts = 3

// daytime is when few people mind a text.
var daytime = Hours{8 * 60, 21 * 60}

func (t *texts) describe(ctx context.Context, p *Plan) ([]Fact, error) {
	facts := []Fact{{"Consent", t.describeSources()}}
	var cost smsCost
	var waiting int
	atNight := map[string]bool{}
	now := time.Now()
	for row, err := range p.Requests(ctx) {
		if err != nil {
			return nil, err
		}
		text := textOf(row)
		if cost.texts < sampleTexts {
			facts = append(facts, Fact{"Sample", fmt.Sprintf("to %s: %.500s", row.Lane, text)})
		}
		cost.add(row.Row, text)
		if daytime.next(row.Lane, now).After(now) {
			atNight[row.Lane] = true
		}
		if p.Hours.next(row.Lane, now).After(now) {
			waiting++
		}
	}
	if cost.texts == 0 {
		return facts, nil
	}
	night := Count(len(atNight), "recipient") + " at night just now (21:00 to 08:00 where they are)"
	if p.Hours != (Hours{}) {
		night += fmt.Sprintf("; %s will wait for --hours %s", Count(waiting, "text"), p.Hours)
	} else if len(atNight) > 0 {
		night += "; --hours 09:00-20:00 would make their texts wait"
	}
	return append(facts, Fact{"Size", cost.String()}, Fact{"Time", night}), nil
}

func (t *texts) describeSources() string {
	switch o := t.optOuts; {
	case t.AllowOptedOut:
		return "opt-outs are not looked for, because of --allow-opted-out"
	case o.contacts == 0 && o.threads == 0:
		return "the state holds no export, so it cannot tell who has texted STOP; `odysync fetch` would get one"
	default:
		return fmt.Sprintf("opt-outs were looked for in the state's %s and %s, fetched on %s",
			Count(o.contacts, "contact"), Count(o.threads, "conversation"), o.asOf.Local().Format(time.DateOnly))
	}
}

// The GSM alphabet takes 7 bits a character, and its extension 14. Any other character makes the whole text UCS-2.
const (
	gsmAlphabet  = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
	gsmExtension = "\f^{}\\[~]|€"
)

// smsCost adds up the segments of texts, by which carriers bill.
type smsCost struct {
	texts, segments int
	costly          int  // texts that need UCS-2
	culprit         rune // the first character that did
	culpritRow      int
}

func (c *smsCost) add(row int, text string) {
	c.texts++
	outside := strings.IndexFunc(text, func(r rune) bool { return gsmWidth(r) == 0 })
	if outside < 0 {
		c.segments += segments(text, 160, 153, gsmWidth)
		return
	}
	c.segments += segments(text, 70, 67, utf16.RuneLen)
	if c.costly == 0 {
		c.culprit, c.culpritRow = []rune(text[outside:])[0], row
	}
	c.costly++
}

// gsmWidths is by character, up to the highest, which is €. It is asked for each character of each text.
var gsmWidths = func() (widths ['€' + 1]uint8) {
	for _, r := range gsmAlphabet {
		widths[r] = 1
	}
	for _, r := range gsmExtension {
		widths[r] = 2
	}
	return widths
}()

// gsmWidth is how many of a segment's places a character takes, or 0 if GSM lacks it.
func gsmWidth(r rune) int {
	if int(r) >= len(gsmWidths) {
		return 0
	}
	return int(gsmWidths[r])
}

// segments packs a text: alone, or in parts that each give up room to a header and split no character.
func segments(text string, alone, perPart int, width func(rune) int) int {
	parts, used, total := 1, 0, 0
	for _, r := range text {
		places := width(r)
		if used+places > perPart {
			parts, used = parts+1, 0
		}
		used, total = used+places, total+places
	}
	if total <= alone {
		return 1
	}
	return parts
}

func (c *smsCost) String() string {
	size := Count(c.segments, "SMS segment")
	if c.costly == 0 {
		return size
	}
	return fmt.Sprintf("%s; a character such as %q (%U, row %d) forces the costly encoding on %s: 70 characters to a segment, not 160",
		size, c.culprit, c.culprit, c.culpritRow, Count(c.costly, "text"))
}
