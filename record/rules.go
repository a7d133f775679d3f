package record

import (
	"regexp"
	"strings"
	"sync"
)

// subject is what a JSON object is about. Subjects are bits, so that a rule can name several.
type subject uint8

const (
	ofContact subject = 1 << iota
	ofConversation
	ofMessage
	ofCall
	ofReply // a whole reply, around its messages or records
	ofOther // a record of which only the links to files are understood

	ofExchange = ofConversation | ofMessage | ofCall
	ofRecord   = ofContact | ofExchange
)

// Role is what a field means. The names are those of --field.
type Role string

// The roles.
const (
	RoleMessages     Role = "messages"
	RoleCount        Role = "count"
	RoleCursor       Role = "cursor"
	RoleMore         Role = "more"
	RoleID           Role = "id"
	RoleTime         Role = "time"
	RoleEnd          Role = "end"
	RoleDuration     Role = "duration"
	RoleDirection    Role = "direction"
	RoleStatus       Role = "status"
	RoleMissed       Role = "missed"
	RoleText         Role = "text"
	RoleTranscript   Role = "transcript"
	RoleSpeaker      Role = "speaker"
	RoleFrom         Role = "from"
	RoleTo           Role = "to"
	RolePhone        Role = "phone"
	RoleOwnNumber    Role = "own-number"
	RoleContact      Role = "contact"
	RoleConversation Role = "conversation"
	RoleName         Role = "name"
	RoleFirstName    Role = "first-name"
	RoleLastName     Role = "last-name"
	RoleEmail        Role = "email"
	RoleCompany      Role = "company"
	RoleLabel        Role = "label"
	RoleStreet       Role = "street"
	RoleCity         Role = "city"
	RoleRegion       Role = "region"
	RolePostalCode   Role = "postal-code"
	RoleCountry      Role = "country"
	RoleTags         Role = "tags"
	RoleOptedOut     Role = "opted-out"
	RoleOptedIn      Role = "opted-in"

	roleMedia   Role = "media" // set by --media
	roleHits    Role = "hits"
	roleOtherID Role = "other-id"
)

// fixedRoles are those that --field cannot set.
var fixedRoles = []Role{roleMedia, roleHits, roleOtherID}

// A rule gives a role to the fields whose path matches and whose value has the right look.
type rule struct {
	role Role
	of   subject
	path pattern
	look func(value []byte) bool
}

// Parts that several patterns share.
const (
	number    = `(phone|phone number|mobile|number|e164|digits|raw digits|address|value|handle|msisdn)s?`
	party     = `(participant|member|contact|customer|client|patient|lead|external|remote|peer|counterpart|counterparty|other party|with|people|person)s?`
	sender    = `(from|sender|caller|source|author|originator|call from)`
	receiver  = `(to|recipient|callee|called|destination|receiver|call to)s?`
	wrapper   = `((data|result|conversation|thread)\.)*`
	paging    = `((data|result|conversation|thread|meta|metadata|pagination|paging|page|page info|links|cursors|navigation|history|messages?( (meta|metadata|pagination|paging|page|page info))?|response metadata)\.)*`
	listing   = `(data|items|results|records|nodes|edges|list|entries)`
	details   = `((default fields|fields|properties|attributes|profile|contact( (info|information|details|methods))?|channels|data)\.)?`
	postal    = details + `((\w+ )?address(es)?(\.| ))?`
	pageCount = `((total|num) pages|pages|page count)`
	inSeconds = `(\.seconds)?`
	texting   = `((sms|text|texts|marketing|sms marketing) )?`
)

// rules is every guess that odysync makes about a field. Within a role, earlier rules win.
//
// A pattern must match a field's whole path: its keys in lower case, with dots
// between keys and spaces between words, and nothing for an array. A space in a
// pattern is optional, so "created at" matches createdAt, CREATED_AT and createdat.
var rules = []rule{
	{RoleMessages, ofReply, path(wrapper + `messages(\.` + listing + `)?`), isObjects},
	{RoleMessages, ofReply, path(`(.*\.)?(\w+ )?messages(\.` + listing + `)?`), isObjects},
	{RoleMessages, ofReply, path(`|` + wrapper + `(` + listing + `|thread|texts|sms|history|timeline|activity|activities|events)`), isObjects},
	{roleHits, ofReply, path(`(.*\.)?messages(\.` + listing + `)?`), isObjects},
	{roleHits, ofReply, path(`(.*\.)?(results|hits|matches)`), isObjects},
	{roleHits, ofReply, path(`.*`), isObjects},

	{RoleCount, ofReply | ofConversation, path(`((\w+ ?){1,2}\.)*(messages?(\.| )(count|total|total count)|(total|num|number of) messages|total message count)`), isCount},
	{RoleCount, ofReply, path(paging + `(count|total|total (count|items|elements|entries|results|records|size))`), isCount},
	{RoleCursor, ofReply, path(paging + `(messages )?next cursor`), isText},
	{RoleMore, ofReply, path(paging + `(messages )?((has|is) )?(more|next|older|earlier|previous|prev|truncated|remaining|omitted)( (messages|page|pages|batch|results|items|history|available|before|after|max|min))*( (token|url|uri|link|offset|id|number|key|marker|count))?(\.(uri|url|href|after))?`), isSet},
	{RoleMore, ofReply, path(paging + `((\w+ )*cursor|(page|continuation) token|before|after)`), isSet},
	{RoleMore, ofReply, path(paging + `(is )?(last page|end of (history|messages|list))`), isFalse},
	{RoleMore, ofReply, path(paging + pageCount), isOverOne},

	{RoleID, ofMessage, path(`id`), isIdentifier},
	{RoleID, ofMessage, path(`(message|msg|sms) (id|sid|uuid)`), isIdentifier},
	{RoleID, ofMessage, path(`sid|uuid|uid|guid`), isIdentifier},
	{roleOtherID, ofContact, path(`(contact )?(id|sid|uuid|guid)`), isIdentifier},
	{roleOtherID, ofConversation, path(`((conversation|thread) )?(id|sid|uuid|guid)`), isIdentifier},
	{roleOtherID, ofCall, path(`(call )?(id|sid|uuid|guid)`), isIdentifier},

	{RoleTime, ofConversation, path(`(last|latest) (activity|message|event)(\.created|\.sent)?( (at|time|date|on))?` + inSeconds), isTime},
	{RoleTime, ofConversation, path(`(date )?(updated|modified|last modified)( (at|time|on))?` + inSeconds), isTime},
	{RoleTime, ofCall, path(`(date )?(start|started|initiated|began)( (at|time|date|on|timestamp))?` + inSeconds), isTime},
	{RoleTime, ofRecord, path(`(date )?(created|creation|create)( (at|time|date|on|timestamp))?( ms)?` + inSeconds), isTime},
	{RoleTime, ofExchange, path(`((date )?(sent|received|occurred|posted)( (at|time|date|on))?|timestamp|time|date|date time|ts|at)( ms)?` + inSeconds), isTime},
	{RoleEnd, ofCall, path(`(date )?(end|ended|completed|finished)( (at|time|date|on|timestamp))?` + inSeconds), isTime},
	{RoleDuration, ofCall, path(`(call )?(duration|length)( in)?( (s|sec|secs|seconds|ms|millis|milliseconds))?|seconds`), isDuration},

	{RoleDirection, ofMessage | ofCall, path(`((call|message) )?(direction|dir)`), isDirection},
	{RoleDirection, ofMessage | ofCall, path(`(is )?(inbound|incoming|outbound|outgoing|from me)`), isBoolean},
	{RoleDirection, ofMessage | ofCall, path(`type|kind|role|(from|sender|author)((\.| )(type|kind|role))?`), isDirection},
	{RoleStatus, ofMessage | ofCall, path(`(call |message |delivery )?(result|outcome|disposition)`), isText},
	{RoleStatus, ofRecord, path(`(call |message |delivery |conversation )?(status|state)`), isText},
	{RoleMissed, ofCall, path(`(is |was )?missed( call)?( reason)?`), isSet},

	{RoleText, ofMessage, path(`(message |msg )?(body|text)`), isString},
	{RoleText, ofMessage, path(`((body|content|message|payload|data)\.)?(body|text|content|message|plain|plain text)|subject|caption`), isString},
	{RoleText, ofCall, path(`(call |ai )?summary(\.text)?|notes?`), isText},
	{RoleText, ofContact, path(details + `(notes?(\.(text|body|content))?|information|description)`), isText},
	{RoleTranscript, ofMessage | ofCall, path(`(\w+(\.| ))?(transcript|transcription)( text)?(\.(dialogue|segments|lines|turns|utterances))?(\.(text|content|body))?`), isProse},
	{RoleSpeaker, ofMessage | ofCall, path(`(\w+(\.| ))?(transcript|transcription)(\.\w+)?\.(speaker|role|identifier)`), isText},

	{RoleOwnNumber, ofExchange, path(`(.*\.)?(inbox|business|our|own|my|line|workspace|company|internal|ody|local|proxy|agent)(\.| )` + number + `|inbox|line|did|(number|phone number|target)\.` + number), isPhone},
	{RoleFrom, ofExchange, path(sender + `( id|(\.| )` + number + `)?`), isPhone},
	{RoleTo, ofExchange, path(receiver + `((\.| )` + number + `)?`), isPhone},
	{RolePhone, ofExchange, path(party + `(\.(contact|messaging binding))?((\.| )` + number + `)*|` + number), isPhone},
	{RolePhone, ofContact, path(details + `((\w+ )?(phone|telephone|mobile|cell|tel|fax|msisdn|e164|whatsapp)s?( number)?s?( ?\d+)?|numbers?)(\.(` + number + `|mobile|home|work|main|other|primary))?`), isPhone},
	{RoleContact, ofExchange, path(`(` + party + `\.)?(contact|customer|client|patient|person)s?(\.| )(id|sid|uuid)s?|(` + sender + `|` + receiver + `)\.contact id`), isIdentifier},
	{RoleConversation, ofMessage | ofCall, path(`(conversation|thread)(\.| )(id|sid|uuid)`), isIdentifier},

	{RoleName, ofContact, path(details + `((full|display|friendly|contact) name|name(\.(full|display|formatted))?)`), isText},
	{RoleName, ofExchange, path(`(` + party + `|` + sender + `|` + receiver + `)(\.contact)?(\.| )((full|display|friendly) )?name`), isText},
	{RoleName, ofConversation, path(`((display|friendly|group) )?name|title`), isText},
	{RoleFirstName, ofRecord, path(`(` + party + `\.)?` + details + `((first|given) name|name\.(first|given))`), isText},
	{RoleLastName, ofRecord, path(`(` + party + `\.)?` + details + `((last|family|sur) name|name\.(last|family))`), isText},
	{RoleEmail, ofRecord, path(`((` + party + `|` + sender + `|` + receiver + `)(\.| ))?` + details + `(\w+ )?e mails?( address(es)?)?( ?\d+)?(\.(value|address|email))?`), isEmail},
	{RoleCompany, ofContact, path(details + `(company|organi[sz]ation|business|employer)((\.| )name)?`), isText},
	{RoleLabel, ofContact, path(`.*(phone|number|mail|address)\w*\.(label|type|kind|name)`), isText},
	{RoleStreet, ofContact, path(postal + `(street( address)?|address|line|address line|formatted)( ?\d)?`), isText},
	{RoleCity, ofContact, path(postal + `(city|town|locality)`), isText},
	{RoleRegion, ofContact, path(postal + `(state|region|province|county)`), isText},
	{RolePostalCode, ofContact, path(postal + `(postal code|post code|zip|zip code)`), isIdentifier},
	{RoleCountry, ofContact, path(postal + `country( code)?`), isText},
	{RoleTags, ofContact, path(details + `(tags|labels|groups)(\.name)?`), isText},

	{RoleOptedOut, ofContact, path(`(.*\.)?(is |has )?` + texting + `(blocked|opt(ed)? out|unsubscribed|do not (contact|text|sms|message|disturb)|dnc|dnd|blacklisted)( (at|of sms|sms|date))?(\.sms)?`), isYes},
	{RoleOptedOut, ofContact, path(`(.*\.)?` + texting + `((consent|subscription|opt in) )?(status|state|consent)`), isRefusal},
	{RoleOptedIn, ofContact, path(`(.*\.)?(is |has )?(sms (opt(ed)? in|consent|subscribed|allowed)|opt(ed)? in|subscribed|accepts sms( marketing)?|can text|consent\.sms)`), isBoolean},

	{roleMedia, ofRecord | ofReply | ofOther, path(`.*\b(recording|voice mail|attachment|media|mms|image|img|photo|picture|avatar|audio|video|file|thumbnail|document|fax|download|transcript.*\b(url|uri|link)).*`), isLink},
}

// Fields that a rule would match, but that mean something else.
var exceptions = map[Role]pattern{
	RoleCount:    path(`.*\b(unread|unseen|new|failed|pending|contact|inbox|workspace|account|user)\b.*`),
	roleHits:     path(`(.*\.)?(error|warning|facet|suggestion)s?(\..*)?`),
	RolePhone:    path(`.*\b(emergency|owner|inbox|assigned)\b.*`),
	RoleEmail:    path(`.*\b(emergency|owner|assigned|assignee|agent|user)\b.*`),
	RoleStreet:   path(`.*\b(e mail|ip|web|mac)\b.*`),
	RoleOptedOut: path(`.*\be mail\b.*`),
	RoleOptedIn:  path(`.*\be mail\b.*`),
	// What a person typed is never fetched, nor is a page that is only about a file.
	roleMedia: path(`.*\b(custom(\b|field|data|attr|prop)|note|comment|metadata|properties|attributes|extra|website|social|link preview|unfurl|meeting|video call|callback|webhook).*` +
		`|.*\b(body|text|content|message|preview|snippet|summary|description|subject|caption|name|title|label)`),
}

// synonyms are respelled before the rules see them, since "note" and "message" otherwise mark what a person typed.
var synonyms = strings.NewReplacer("voice note", "voice mail", "voice message", "voice mail", "voice memo", "voice mail")

// messageWrappers are the keys under which an item may hold its message, as in edges[].node. Its own fields win.
var messageWrappers = []string{"node", "message"}

// changingField matches the fields of a message that change as it is delivered and read.
var changingField = path(`(.* )?(status|state)|(is |date )?(delivery|delivered|read|seen|updated|modified|error|failed|reaction).*`)

// A pattern is compiled when it is first used, so that starting the program does not wait for the table.
type pattern func() *regexp.Regexp

func path(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp {
		optionalSpaces := strings.NewReplacer(` ?`, ` ?`, ` `, ` ?`).Replace(expression)
		return regexp.MustCompile(`^(?:` + optionalSpaces + `)$`)
	})
}

func (p pattern) matches(words string) bool { return p != nil && p().MatchString(words) }
