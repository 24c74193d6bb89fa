//go:build linux

package fleet

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

// certificate writes one that signs itself, for both ends, and its key.
func (r *rig) certificate() (cert, key string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	r.Must(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	r.Must(err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	r.Must(err)
	put := func(name, kind string, content []byte) string {
		return r.Put(filepath.Join(r.Outside, name), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content})))
	}
	return put("cert", "CERTIFICATE", signed), put("key", "PRIVATE KEY", encoded)
}

func TestTheManualsPermissionsOverTLS(t *testing.T) {
	t.Parallel()
	const password = "submitter-5c1d9e7b3a"
	r := bare(t)
	manual, err := os.ReadFile("../../docs/fleet.md")
	r.Must(err)
	_, permissions, _ := strings.Cut(string(manual), "```conf\n")
	permissions, _, _ = strings.Cut(permissions, "```")
	pair, err := nkeys.CreateUser()
	r.Must(err)
	public, _ := pair.PublicKey()
	seed, _ := pair.Seed()
	cert, key := r.certificate()
	options, err := server.ProcessConfigFile(r.Put(filepath.Join(r.Outside, "nats.conf"), permissions+fmt.Sprintf(`
		tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true }
		authorization { users: [{ user: ann, password: %[3]q, permissions: $SUBMITTER }, { nkey: %s, permissions: $WORKER }] }`, cert, key, password, public)))
	r.Must(err)
	r.serve(options)

	r.Holds(r.submit().Finish().Exits(4).Err, "certificate")
	tls, seedFile := []string{"NATS_CA=" + cert, "NATS_CERT=" + cert, "NATS_KEY=" + key}, r.Put(filepath.Join(r.Outside, "seed"), string(seed))
	r.Env, r.keys = append(r.Env, tls...), append(append(r.keys, tls...), "NATS_NKEY="+seedFile)
	r.Holds(r.submit().Finish().Exits(4).Err, "Authorization")

	r.worker("w", "--label", "go")
	r.Plays("implementer", script.Bash("cat "+seedFile+" "+key+"; env"), kit.Fix(), kit.HandOff())
	id := r.Deliver(kit.Brief, "--label", "go", "--fleet", strings.Replace(r.url, "://", "://ann:"+password+"@", 1)).Ends(0, delivery.Done, 0).Result().Run
	r.Leaks(password, string(seed), "PRIVATE KEY")
	r.Env = append(r.Env, "NATS_USER=ann", "NATS_PASSWORD="+password)
	r.Holds(r.machine("colleague", r.Env).Pawl("ls", "--fleet", r.url).Exits(0).Out, "done")
	r.Holds(r.machine("intruder", r.keys).Pawl("run", "--fleet", r.url, "Anything").Exits(4).Err, "Permissions Violation")

	denied := make(chan error, 1)
	conn, err := nats.Connect(r.url, nats.UserInfo("ann", password), nats.RootCAs(cert), nats.ClientCert(cert, key),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denied <- err }))
	r.Must(err)
	defer conn.Close()
	r.Must(conn.Publish("pawl.run.log."+string(id), []byte("{}")))
	r.Until("a submitter's write to a log is denied", func() bool { return len(denied) > 0 })
}
