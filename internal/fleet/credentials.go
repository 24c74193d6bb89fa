package fleet

import (
	"path/filepath"

	"github.com/nats-io/nats.go"
)

// credentials reads the variables that the nats command does.
func credentials(getenv func(string) string) (options []nats.Option, _ error) {
	if file := getenv("NATS_CREDS"); file != "" {
		options = append(options, nats.UserCredentials(file))
	}
	if file := getenv("NATS_NKEY"); file != "" {
		option, err := nats.NkeyOptionFromSeed(file)
		if err != nil {
			return nil, err
		}
		options = append(options, option)
	}
	if user := getenv("NATS_USER"); user != "" {
		options = append(options, nats.UserInfo(user, getenv("NATS_PASSWORD")))
	}
	if token := getenv("NATS_TOKEN"); token != "" {
		options = append(options, nats.Token(token))
	}
	if file := getenv("NATS_CA"); file != "" {
		options = append(options, nats.RootCAs(file))
	}
	if file := getenv("NATS_CERT"); file != "" {
		options = append(options, nats.ClientCert(file, getenv("NATS_KEY")))
	}
	if getenv("NATS_TLSFIRST") != "" {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if prefix := getenv("NATS_INBOX_PREFIX"); prefix != "" {
		options = append(options, nats.CustomInboxPrefix(prefix))
	}
	return options, nil
}

// credentialFiles returns the files that no role may read, and no parcel hold.
func credentialFiles(getenv func(string) string) (files []string) {
	for _, name := range []string{"NATS_CREDS", "NATS_NKEY", "NATS_KEY"} {
		file, err := filepath.Abs(getenv(name))
		if err == nil {
			file, err = filepath.EvalSymlinks(file)
		}
		if err == nil && getenv(name) != "" {
			files = append(files, file)
		}
	}
	return files
}
