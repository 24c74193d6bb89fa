package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"path"

	"pawl/internal/history"
	"pawl/internal/report"
)

const pagePolicy = report.Policy + "; script-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'"

// admit puts next behind [history.Guard], which a browser passes with a cookie.
//
// A browser sends a cookie to every port of its host. So the cookie holds a pass
// that opens these pages alone, from which the token cannot be worked out.
func admit(token string, next http.Handler) http.Handler {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("browser"))
	sum := hex.EncodeToString(mac.Sum(nil))
	// The name keeps the servers of two journals apart.
	pass := &http.Cookie{Name: "pawl-" + sum[:8], Value: sum[8:], Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	guarded := history.Guard(token, http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("token") {
			http.SetCookie(w, pass)
			http.Redirect(w, r, path.Join("/", r.URL.EscapedPath()), http.StatusSeeOther)
			return
		}
		next.ServeHTTP(w, r)
	})))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", pagePolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		cookie, err := r.Cookie(pass.Name)
		switch {
		case err == nil && hmac.Equal([]byte(cookie.Value), []byte(pass.Value)), hmac.Equal([]byte(r.URL.Query().Get("token")), []byte(token)):
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+token)
		case r.Header.Get("Authorization") == "":
			explain(w, http.StatusUnauthorized, "This page needs the token", "Open the whole address that pawl serve printed, with its ?token=.")
			return
		}
		guarded.ServeHTTP(w, r)
	})
}
