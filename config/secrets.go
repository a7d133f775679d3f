package config

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"odysync/internal/homedir"
)

const hashKeyVariable = "ODYSYNC_HASH_KEY"

// Secrets come from variables, or from the files that they name, and never from
// flags, which every user of the machine can see.
type Secrets struct {
	OdyKey, TodenKey, WebhookSecret, HashKey Secret
}

// Secret is one secret. A fault in it matters only to a command that needs it.
type Secret struct {
	variable, value string
	err             error
}

func (s *Secrets) load() {
	s.OdyKey, s.TodenKey = readKey("ODY_API_KEY"), readKey("TODEN_API_KEY")
	s.WebhookSecret, s.HashKey = readSecret("TODEN_WEBHOOK_SECRET"), readSecret(hashKeyVariable)
}

// Hidden lists the values that no output may show.
func (s *Secrets) Hidden() []string {
	return []string{
		s.OdyKey.value, s.TodenKey.value, s.WebhookSecret.value, s.HashKey.value,
		os.Getenv("PGPASSWORD"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"),
	}
}

// Value is the secret, or an error that says how to set it.
func (s Secret) Value() (string, error) {
	if s.err == nil && s.value == "" {
		return "", fmt.Errorf("%[1]s is not set: set it, or name a file that holds it in %[1]s_FILE", s.variable)
	}
	return s.value, s.err
}

func readSecret(variable string) Secret {
	s := Secret{variable: variable, value: os.Getenv(variable)}
	switch path := os.Getenv(variable + "_FILE"); {
	case path != "" && s.value != "":
		s.err = fmt.Errorf("both %[1]s and %[1]s_FILE are set: unset one", variable)
	case path != "":
		if path, s.err = homedir.Expand(path); s.err != nil {
			break
		}
		if s.value, s.err = readText(path); s.err != nil {
			// Without the path, in case the secret itself was put there.
			s.err = fmt.Errorf("%s_FILE names no file that can be read: check it", variable)
		}
	}
	s.value = strings.TrimSpace(s.value)
	return s
}

func readKey(variable string) Secret {
	s := readSecret(variable)
	if strings.ContainsFunc(s.value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		s.err = errors.New(variable + " holds a space or another character that no key has: paste the key alone")
	}
	return s
}
