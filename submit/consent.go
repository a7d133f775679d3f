package submit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"odysync/submit/rows"
)

// The words of headings that tell whether a person may be texted.
var (
	refusalWords = regexp.MustCompile(`opt(ed)?out|unsubscribe|don(o)?t(text|sms|contact|call|message|disturb)|^(is|sms)?(dnc|dnd|stop(ped)?|no(sms|texts?))$|blocked|blacklist|suppressed`)
	consentWords = regexp.MustCompile(`consent|opt(ed)?in$|opt(ed)?in(to|for|sms|text|status|flag|marketing|c$)|subscribed|(accepts?|allows?|can|okto)(receive)?(sms|text|marketing|contact)|` +
		`^(sms|text|texting|marketing)(marketing|allowed|ok|permission|enabled)$`)
	textingWords = regexp.MustCompile(`sms|text`)
	// An opt-out from these is none from texts.
	otherSubjects = regexp.MustCompile(`mail|newsletter|fax|whatsapp|push|post|cookie|tracking|record|terms|privacy|photo|parent|treatment`)
	// These columns tell about a consent, and are not the consent itself.
	aboutConsent = regexp.MustCompile(`(source|reason|method|level|type|ip|ipaddress|url|link|notes?|by|from|language|version|id)$`)
	timeWords    = regexp.MustCompile(`(^|[^p])date|updated|time|(ed|out|in|consent)(at|on)$`)
)

func isAboutTexting(heading string) bool {
	return (textingWords.MatchString(heading) || !otherSubjects.MatchString(heading)) && !aboutConsent.MatchString(heading)
}

var consentColumns = []rows.Column{
	{Name: "consent", Many: true, Like: func(heading string) bool {
		return consentWords.MatchString(heading) && !refusalWords.MatchString(heading) && !timeWords.MatchString(heading) && isAboutTexting(heading)
	}},
	{Name: "optedOut", Many: true, Like: func(heading string) bool { return refusalWords.MatchString(heading) && isAboutTexting(heading) }},
	// These hold all kinds of things, so only a plain refusal counts.
	{Name: "status", Many: true, OnlyShown: true, Like: rows.Matching(`(sms|text|marketing|contact|subscription|subscriber)*(status|state|subscription)|tags|labels`)},
}

// What their cells say, folded.
var (
	isYes     = rows.Matching(`y|yes|true|t|1|10|x|on|ok|checked|ja|oui|s[ií]|sim|wahr|vrai|verdadero`)
	isNo      = rows.Matching(`n|no|false|f|0|00|off|unchecked|nein|non|n[aã]o|falsch|faux|falso`)
	isUnsaid  = rows.Matching(`null|none|na|nan|unknown|pending|notset`)
	isConsent = rows.Matching(`subscribed|opt(ed)?in|granted|given|consented|accepted|agreed|confirmed|allow(ed)?|active`)
	isRefusal = rows.Matching(`(sms)?(unsubscribed?|opt(ed)?out|stop(ped)?|blocked|dnc|dnd)|(not|never|non)subscribed|notoptedin|donot(text|sms|contact|allow)`)
	// In a column of consent, and not in one of some other status.
	isWithdrawn = rows.Matching(`revoked|withdrawn|denied|declined|refused|notgiven|expired|redacted`)
	isDate      = regexp.MustCompile(`^\d{1,4}[-/. ]\w+[-/. ]\d{2}|^\pL+ \d\d?, \d{4}`).MatchString
)

// optOutIn says why a row's own cells forbid a text, or is empty if they do not.
func optOutIn(row rows.Row) (reason string, err error) {
	for _, cell := range row.Many {
		var refuses, understood bool
		switch cell.Column {
		case "consent", "optedOut":
			refuses, understood = readConsent(cell)
		case "status":
			refuses, understood = slices.ContainsFunc(strings.FieldsFunc(cell.Text, isListSeparator), saysRefusal), true
		default:
			continue
		}
		if refuses {
			return fmt.Sprintf("by the column %q", cell.Heading), nil
		}
		if !understood {
			err = fmt.Errorf("%s is neither yes nor no: correct it or, if that column is not about texts, pass --column %s= to ignore it", cell.Heading, cell.Column)
		}
	}
	return "", err
}

func saysRefusal(tag string) bool { return isRefusal(rows.Fold(tag)) }

func isListSeparator(r rune) bool { return strings.ContainsRune(",;:|", r) }

// readConsent takes no answer for no consent, and for no opt-out.
func readConsent(cell rows.Cell) (refuses, understood bool) {
	value, yesRefuses := rows.Fold(cell.Text), cell.Column == "optedOut"
	switch {
	case isRefusal(value), isWithdrawn(value):
		return true, true
	case isConsent(value):
		return false, true
	case isYes(value), isDate(cell.Text), strings.ContainsAny(cell.Text, "✓✔☑"):
		return yesRefuses, true
	case isNo(value), strings.Trim(cell.Text, "-") == "", isUnsaid(value) && !strings.HasPrefix(cell.Text, "#"):
		return !yesRefuses, true
	}
	return false, false
}
