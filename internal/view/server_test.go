package view

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/roclens/roclens/internal/view/overview"
)

// serve runs a server until the test ends, and checks that it ends cleanly.
func serve(t *testing.T, handlers map[string]Handler) *Server {
	t.Helper()
	s, err := Listen(0, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- s.Serve(t.Context(), handlers) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return s
}

func send(ctx context.Context, method, address, body string, header map[string]string) (*http.Response, string, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Host = header["Host"]
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response, string(text), err
}

func TestRequests(t *testing.T) {
	s := serve(t, map[string]Handler{
		"echo":  func(ctx context.Context, request []byte) (any, error) { return string(request), ctx.Err() },
		"none":  overview.Decoding(func(context.Context, struct{}) ([]int, error) { return nil, nil }),
		"fail":  func(context.Context, []byte) (any, error) { return nil, errors.New("no such table") },
		"panic": func(context.Context, []byte) (any, error) { panic("inner detail") },
	})
	if !s.listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		t.Errorf("it listens on %v", s.listener.Addr())
	}
	type header = map[string]string
	page, echo := s.URL(), s.URL()+"api/echo"
	for _, c := range []struct {
		name, method, address, body string
		header                      header
		status                      int
		text                        string
	}{
		{"the page", "GET", page, "", nil, 200, "<html"},
		{"a link from another site", "GET", page, "", header{"Sec-Fetch-Site": "cross-site"}, 200, "<html"},
		{"a request", "POST", echo, "<b>", header{"Sec-Fetch-Site": "same-origin"}, 200, `"\u003cb\u003e"`},
		{"an empty list", "POST", page + "api/none", "{}", nil, 200, "[]"},
		{"a request that is not JSON", "POST", page + "api/none", "{", nil, 400, "not understood"},
		{"a tunnel", "POST", echo, "x", header{"Host": "localhost:1234", "Origin": "http://localhost:1234"}, 200, "x"},
		{"a tunnel over IPv6", "POST", echo, "x", header{"Host": "[::1]:1234"}, 200, "x"},
		{"no token", "GET", strings.TrimSuffix(page, s.token+"/"), "", nil, 403, "whole address"},
		{"part of the token", "POST", s.address(s.token[:25]) + "api/echo", "", nil, 403, "whole address"},
		{"another host", "GET", page, "", header{"Host": "rebound.example"}, 403, "ssh -L"},
		{"a host that starts like ours", "GET", page, "", header{"Host": "127.0.0.1.example:80"}, 403, "ssh -L"},
		{"another site", "POST", echo, "", header{"Sec-Fetch-Site": "cross-site"}, 403, "another site"},
		{"another port's page", "POST", echo, "", header{"Sec-Fetch-Site": "same-site"}, 403, "another site"},
		{"another site in an old browser", "POST", echo, "", header{"Origin": "http://other.example"}, 403, "another site"},
		{"a request by GET", "GET", echo, "", nil, 405, ""},
		{"a file", "GET", page + "server.go", "", nil, 404, ""},
		{"a file above", "GET", page + "..%2fview%2fserver.go", "", nil, 404, ""},
		{"an unknown request", "POST", page + "api/other", "", nil, 404, `"other"`},
		{"a large request", "POST", echo, strings.Repeat("x", maxRequestBytes+1), nil, 413, "larger"},
		{"an error", "POST", page + "api/fail", "", nil, 400, "no such table"},
		{"a panic", "POST", page + "api/panic", "", nil, 500, "fault in roclens"},
	} {
		response, text, err := send(t.Context(), c.method, c.address, c.body, c.header)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if response.StatusCode != c.status || !strings.Contains(text, c.text) || strings.Contains(text, s.token) {
			t.Errorf("%s: got %d %.100q, want %d %q", c.name, response.StatusCode, text, c.status, c.text)
		}
		policy := response.Header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || response.Header.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s: the headers are %v", c.name, response.Header)
		}
	}
}

func TestDroppedRequestIsCancelled(t *testing.T) {
	ctx, drop := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	s := serve(t, map[string]Handler{"slow": func(ctx context.Context, _ []byte) (any, error) {
		drop()
		<-ctx.Done()
		close(cancelled)
		return "too late", ctx.Err()
	}})
	if _, _, err := send(ctx, "POST", s.URL()+"api/slow", "{}", nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	<-cancelled
}

func TestPortInUse(t *testing.T) {
	if _, err := Listen(uint16(serve(t, nil).Port()), io.Discard); err == nil || !strings.Contains(err.Error(), "is in use") {
		t.Errorf("got %v", err)
	}
}

func TestTicketLeadsItsOwnUserToThePage(t *testing.T) {
	s := serve(t, nil)
	response, _, err := send(t.Context(), "GET", s.address(s.ticket), "", nil)
	if err != nil || response.Header.Get("Location") != "/"+s.token+"/" {
		t.Errorf("got %v, %v", response, err)
	}
	if s.isOwnUser(&http.Request{RemoteAddr: "127.0.0.1:1"}) {
		t.Error("a connection that has no owner counts as ours")
	}
}

func TestOwnerOfAConnection(t *testing.T) {
	const sockets = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:0050 0100007F:1000 01 00000000:00000000 00:00000000 00000000  1000        0 11
   1: 0100007F:1000 0100007F:0050 01 00000000:00000000 00:00000000 00000000  1001        0 12
   2: 0100007F:1001 0100007F:0050 06 00000000:00000000 00:00000000 00000000     0        0 0
`
	if got := ownerOf(sockets, 0x1000, 80); got != "1001" {
		t.Errorf("the client is %q, want 1001", got)
	}
	if got := ownerOf(sockets, 0x1001, 80); got != "" {
		t.Errorf("a closed socket belongs to %q", got)
	}
}

func TestLocalDisplay(t *testing.T) {
	for _, c := range []struct {
		x11, wayland, ssh string
		want              bool
	}{{":0", "", "", true}, {"", "wayland-0", "", true}, {"", "", "", false}, {"localhost:10.0", "", "", false}, {":0", "", "a tunnel", false}} {
		t.Setenv("DISPLAY", c.x11)
		t.Setenv("WAYLAND_DISPLAY", c.wayland)
		t.Setenv("SSH_CONNECTION", c.ssh)
		if HasLocalDisplay() != c.want {
			t.Errorf("%+v is wrong", c)
		}
	}
}
