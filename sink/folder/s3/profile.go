package s3

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"odysync/sink"
)

// profile is a section of the AWS configuration files. The library reads only its keys.
type profile struct {
	name     string
	settings map[string]string
}

// readProfile merges the config file and the credentials file, as the AWS tools do.
// With no name it reads nothing.
func readProfile(name string) (profile, error) {
	p := profile{name, map[string]string{}}
	if name == "" {
		return p, nil
	}
	home, _ := os.UserHomeDir() // without one, only the variables can name the files
	for _, source := range []struct {
		path     string
		sections []string
	}{
		{cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")), []string{"default", "profile " + name}},
		{cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(home, ".aws", "credentials")), []string{name}},
	} {
		file, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true}, source.path)
		if err != nil { // its text may quote a line with a key
			return p, sink.Refuse("%s cannot be read as an AWS settings file: check its permissions and its syntax", source.path)
		}
		for _, section := range source.sections {
			if strings.TrimPrefix(section, "profile ") == name {
				maps.Copy(p.settings, file.Section(section).KeysHash())
			}
		}
	}
	return p, nil
}

func (p profile) refuse(setting, remedy string) error {
	return sink.Refuse("odysync cannot follow %s in the AWS profile %q: %s", setting, p.name, remedy)
}

// endpoint is where a service is, by the variables or else by the profile. It is empty for AWS itself.
func (p profile) endpoint(service string) (string, error) {
	byVariable := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_"+service), os.Getenv("AWS_ENDPOINT_URL"))
	if byVariable == "" && p.settings["services"] != "" {
		return "", p.refuse("services", "set AWS_ENDPOINT_URL, or endpoint_url in the profile")
	}
	return cmp.Or(byVariable, p.settings["endpoint_url"]), nil
}

func (p profile) region() string {
	return cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), p.settings["region"])
}

const exportCredentials = "put its keys in the environment, as `aws configure export-credentials --format env` prints them"

func (p profile) credentials() (*credentials.Credentials, error) {
	if p.settings["role_arn"] == "" {
		creds, _, err := p.ownKeys()
		return creds, err
	}
	for _, setting := range []string{"mfa_serial", "credential_source", "web_identity_token_file"} {
		if p.settings[setting] != "" {
			return nil, p.refuse("role_arn with "+setting, exportCredentials)
		}
	}
	source, err := readProfile(p.settings["source_profile"])
	if err != nil {
		return nil, err
	}
	if source.name == "" || source.name != p.name && source.settings["role_arn"] != "" {
		return nil, p.refuse("role_arn without a source_profile that has keys", exportCredentials)
	}
	_, keys, err := source.ownKeys()
	if err != nil {
		return nil, err
	}
	endpoint, err := p.endpoint("STS")
	if err != nil {
		return nil, err
	}
	region := cmp.Or(p.region(), "us-east-1")
	return credentials.NewSTSAssumeRole(cmp.Or(endpoint, "https://sts."+region+".amazonaws.com"), credentials.STSAssumeRoleOptions{
		AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, Location: region,
		RoleARN: p.settings["role_arn"], RoleSessionName: cmp.Or(p.settings["role_session_name"], "odysync"), ExternalID: p.settings["external_id"],
	})
}

// ownKeys refuses a profile with none, for which the library would send unsigned requests.
func (p profile) ownKeys() (*credentials.Credentials, credentials.Value, error) {
	creds := credentials.NewFileAWSCredentials("", p.name)
	keys, err := creds.GetWithContext(nil)
	if err != nil {
		return nil, keys, sink.Refuse("the AWS profile %q: %w: check AWS_PROFILE and the files in ~/.aws", p.name, err)
	}
	if keys.AccessKeyID == "" {
		return nil, keys, sink.Refuse("the AWS profile %q has no keys: add aws_access_key_id and aws_secret_access_key to it", p.name)
	}
	return creds, keys, nil
}
