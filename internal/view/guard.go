package view

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

// guard lets through only the page's own requests. The token keeps out the machine's other users;
// the checks of host and origin keep out the other sites that are open in the user's browser.
func (s *Server) guard(next http.Handler) http.Handler {
	sameOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy+"; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		secret, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case !isLoopback(r.Host):
			http.Error(w, "This server answers only as localhost or 127.0.0.1. From another machine, use ssh -L.", http.StatusForbidden)
		case sameOrigin.Check(r) != nil:
			http.Error(w, "This request comes from another site.", http.StatusForbidden)
		case isSecret(secret, s.token):
			next.ServeHTTP(w, r)
		case isSecret(secret, s.ticket) && s.isOwnUser(r):
			http.Redirect(w, r, "/"+s.token+"/", http.StatusSeeOther)
		default:
			http.Error(w, "Open the whole address that roclens view printed. It changes each time that roclens starts.", http.StatusForbidden)
		}
	})
}

// isLoopback allows any port, since a tunnel's may differ from ours.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "127.0.0.1" || name == "::1" || strings.EqualFold(name, "localhost")
}

func isSecret(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
