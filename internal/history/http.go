package history

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
)

const (
	// TokenFile holds the token in the state directory, which no cage can read.
	TokenFile = "token"
	maxBody   = 64 << 10
)

// Token returns the token in the state directory, and makes one if need be.
func Token(state string) (string, error) {
	stored, _ := os.ReadFile(filepath.Join(state, TokenFile)) // One that cannot be read is replaced.
	if token := strings.TrimSpace(string(stored)); token != "" {
		return token, nil
	}
	token := rand.Text()
	return token, gate.Publish(state, func(f gate.Folder) error { return f.Put(TokenFile, 0o600, []byte(token+"\n")) })
}

// Handler answers POST /query, whose body is a Query, with a Page of all
// history. It is behind Guard.
func Handler(j *journal.Journal, token string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /query", func(w http.ResponseWriter, r *http.Request) {
		var q Query
		body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
		body.DisallowUnknownFields()
		if err := body.Decode(&q); err != nil && !errors.Is(err, io.EOF) {
			refuse(w, http.StatusBadRequest, "the body must be a query in JSON, of at most 64 KB: "+err.Error())
			return
		}
		switch page, err := Search(r.Context(), j, Everything(), q); {
		case errors.As(err, new(*event.UsageError)):
			refuse(w, http.StatusBadRequest, err.Error())
		case err != nil:
			refuse(w, http.StatusInternalServerError, err.Error())
		default:
			respond(w, http.StatusOK, page)
		}
	})
	return Guard(token, mux)
}

// Guard passes on only the requests that name a loopback host, come from no
// other origin, and bear the token. The first two keep out a web page, even one
// whose name has been made to resolve to this machine.
func Guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(r.Host):
			refuse(w, http.StatusForbidden, "the Host must be localhost or a loopback address")
		case origin != "" && origin != "http://"+r.Host:
			refuse(w, http.StatusForbidden, "requests from other origins are refused")
		case token == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send `Authorization: Bearer TOKEN`, from the file `"+TokenFile+"` in pawl's state directory")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name) // A name gives the zero address.
	return name == "localhost" || address.IsLoopback()
}

func refuse(w http.ResponseWriter, status int, why string) {
	respond(w, status, map[string]string{"error": why})
}

func respond[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}
