package sandbox

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed exchanges.txt
var exchangesFile string

// line is one text of an exchange.
type line struct {
	speaker int // 0 for the business, then the others from 1
	text    string
}

// exchanges holds the blocks of exchanges.txt by topic.
var exchanges = func() map[string][][]line {
	byTopic := map[string][][]line{}
	for _, block := range strings.Split(strings.ReplaceAll(exchangesFile, "\r", ""), "\n\n[")[1:] {
		topic, body, _ := strings.Cut(block, "]\n")
		var lines []line
		for written := range strings.Lines(body) {
			mark, said, _ := strings.Cut(strings.TrimSpace(written), " ")
			lines = append(lines, line{strings.Count(mark, "<"), strings.ReplaceAll(said, `\n`, "\n")})
		}
		byTopic[topic] = append(byTopic[topic], lines)
	}
	return byTopic
}()

// languages repeats over the contacts, from the newest.
var languages = strings.Fields("en ar en es en zh en en fr en en es en en hi en en en en")

// names holds first and last names by language.
var names = map[string][2][]string{
	"en": {
		strings.Fields(`Grace Oliver Amara Zoë Chinedu Søren Hannah Marcus Ngozi Łukasz Ruth Theo Imani Walter Naomi Caleb Joy
			Dmitri Erin Kofi Maya Declan Alice Hugo Tessa Jamal Nora Felix Bethany Owen Leah Victor`),
		strings.Fields(`Okafor Müller O'Brien Nguyễn Kowalski Johnson Adeyemi Smith Öztürk Whitfield Bennett Lindqvist Carter Abara
			Hollis Novak Brooks Tanaka Reid Goldberg Ellison Mensah Park Sutton Vance Murphy Dalton Rossi Webb Foster-Lee`),
	},
	"es": {strings.Fields("Lucía Inés Carmen Ximena Pilar Sofía Rocío Elena"), strings.Fields("García Peña Ibáñez Morales Herrera Núñez Castillo Vega")},
	"ar": {strings.Fields("ليلى محمد سلمى يوسف نور خالد مريم"), strings.Fields("الحسيني حداد منصور الخطيب النجار صالح")},
	"fr": {strings.Fields("François Inès Chloé Étienne Maëlle Luc"), strings.Fields("Lefèvre Moreau Girard Bélanger Roux")},
	"zh": {strings.Fields("美玲 伟 静 建国 小雨"), strings.Fields("陈 王 李 林 张")},
	"hi": {strings.Fields("प्रिया अर्जुन मीरा रोहन अनीता"), strings.Fields("शर्मा पटेल वर्मा जोशी")},
}

var (
	employers = []string{"Harbour Dental", "Café Lumière", "Bright & Sons, Ltd", "مخبز النور", `The "Corner" Garage`, "Northside Vets"}
	streets   = []string{"Pecan Street", "Bluebonnet Lane", "Live Oak Drive", "Cedar Avenue", "Mesquite Trail"}
)

// areaCodes starts with codes that are in use, so that a small workspace's numbers pass for valid.
var areaCodes = func() []int {
	codes := []int{
		512, 737, 210, 214, 254, 281, 325, 346, 361, 409, 430, 432, 469, 682, 713, 726, 806, 817, 830, 832, 903, 915, 936, 940, 956,
		972, 979, 202, 206, 212, 213, 303, 305, 312, 313, 404, 405, 415, 480, 501, 503, 504, 505, 602, 615, 617, 702, 718, 801, 919,
	}
	for code := 201; code < 990; code++ {
		if !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes
}()

// The uses of a phone number. Each serial number has one of each.
const (
	mobileNumber = iota
	workNumber
	unknownTexter
	unknownCaller
	numberUses
)

// phoneNumber stays within 555-0101 to 555-0199, which is kept for fiction, so
// numbers repeat after about 19,000 serial numbers.
func phoneNumber(serial, use int) string {
	const lines = 99
	n := serial*numberUses + use
	return fmt.Sprintf("+1%d5550%d", areaCodes[n/lines%len(areaCodes)], 101+n*37%lines)
}
