package record

import (
	"cmp"
	"slices"
	"strings"
)

// Contact is what a contact's record says.
type Contact struct {
	Name                string // in full; empty if the record has none
	FirstName, LastName string
	Company, Notes      string
	Phones, Emails      []Labelled
	Addresses           []Address
	Tags                []string
	OptedOut            bool // blocked, or has asked not to be texted
}

// Labelled is a phone number or an e-mail address, as the record spells it.
type Labelled struct {
	Label string // such as "mobile" or "work", in lower case; may be empty
	Value string
}

// Address is a postal address. One that the record gives as a single text is all in Street.
type Address struct{ Label, Street, City, Region, PostalCode, Country string }

// Contact reads a contact.
func (r *Reader) Contact(json []byte) Contact {
	found := r.read(ofContact, json)
	c := Contact{
		Name: found.name(), FirstName: found.best(RoleFirstName).text(), LastName: found.best(RoleLastName).text(),
		Company: found.best(RoleCompany).text(), Notes: strings.Join(found.every(RoleText).texts(), "\n"),
		Phones: found.labelled(RolePhone), Emails: found.labelled(RoleEmail),
		Addresses: found.addresses(), Tags: found.every(RoleTags).texts(),
	}
	c.OptedOut = found.best(RoleOptedOut).found() || isFalse(found.best(RoleOptedIn).value)
	return c
}

func (all facts) texts() (texts []string) {
	for _, f := range all {
		texts = append(texts, f.text())
	}
	return texts
}

func (all facts) labelled(role Role) (values []Labelled) {
	for _, f := range all.every(role) {
		value := strings.TrimSpace(f.text())
		if !slices.ContainsFunc(values, func(other Labelled) bool { return other.Value == value }) {
			values = append(values, Labelled{all.labelOf(f), value})
		}
	}
	return values
}

var labelInKey = path(`.*\b(mobile|cell|home|work|business|office|fax|billing|shipping).*`)

// labelOf takes the label beside a value, or else one in its key, as in homePhone.
func (all facts) labelOf(f fact) string {
	label := strings.ToLower(all.within(f.object).best(RoleLabel).text())
	if parts := labelInKey().FindStringSubmatch(f.words); parts != nil {
		return cmp.Or(label, parts[1])
	}
	return label
}

func (all facts) addresses() (addresses []Address) {
	seen := map[int]bool{}
	for _, f := range all {
		if !slices.Contains([]Role{RoleStreet, RoleCity, RolePostalCode}, f.role) || seen[f.object] {
			continue
		}
		seen[f.object] = true
		parts := all.within(f.object)
		addresses = append(addresses, Address{
			Label: all.labelOf(f), Street: strings.Join(parts.every(RoleStreet).texts(), ", "), City: parts.best(RoleCity).text(),
			Region: parts.best(RoleRegion).text(), PostalCode: parts.best(RolePostalCode).text(), Country: parts.best(RoleCountry).text(),
		})
	}
	return addresses
}
