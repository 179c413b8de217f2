package record

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/roclens/roclens/internal/boottime"
	"github.com/roclens/roclens/internal/remote"
	"github.com/roclens/roclens/probe"
	"github.com/roclens/roclens/trace"
)

// A server records into the files that `attach`, `top` and `dump` hand it.
type server struct {
	*remote.Listener
	// What a client gets that names no domains.
	domains Domains
	clients []*client
}

type client struct {
	*remote.Peer
	file    *os.File
	store   *store
	domains Domains
	// Once it has asked to stop: when, and how many rounds ago.
	left       int64
	leftRounds int
}

const (
	// A client that leaves waits this long for the work that it saw launched, and for calls that are under way.
	workPatience = 5 * time.Second
	callPatience = 250 * time.Millisecond
)

// serve runs between rounds. It reports whether a client is waiting for the next.
func (c *collector) serve() (waiting bool) {
	s := c.server
	for request := range s.Pending() {
		i := slices.IndexFunc(s.clients, func(cl *client) bool { return cl.Peer == request.Peer })
		switch {
		case request.Action == remote.Stop && i >= 0:
			s.clients[i].domains, s.clients[i].left = 0, cmp.Or(s.clients[i].left, boottime.Now())
		case request.Action == remote.Start:
			var err error
			if i >= 0 { // the next file follows without a gap
				err = c.release(s.clients[i], true)
			}
			request.Peer.Answer(errors.Join(err, c.admit(request)), false)
		case request.Action == remote.Dump:
			request.Peer.Answer(c.dumpTo(request.File), false)
		}
	}
	var on Domains
	for _, cl := range slices.Clone(s.clients) {
		if cl.left == 0 {
			on |= cl.domains
		} else if cl.leftRounds++; cl.leftRounds > 2 && c.isQuietSince(cl.left) {
			cl.Answer(c.release(cl, false), false)
		} else {
			waiting = true
		}
	}
	c.switches.setClients(on)
	return waiting
}

func (c *collector) admit(request remote.Request) error {
	cl := &client{Peer: request.Peer, file: request.File, domains: c.server.domains}
	var err error
	if request.Domains != "" {
		var named Domains
		err = named.Set(request.Domains)
		if missing := named &^ c.wanted; err == nil && missing != 0 {
			err = fmt.Errorf("the program was not started with %s: add --trace default,%[1]s to its roclens record", missing)
		}
		cl.domains = named | cl.domains&(Arguments|Stacks)
	}
	if err == nil {
		c.flush()
		run := startingAt(c.catalog.Run, boottime.Now())
		run.Domains = (cl.domains | c.wanted&probe.LastingDomains).String()
		trace.Hold(cl.file)
		cl.store, err = newStore(cl.file, run, c.catalog)
	}
	if err != nil {
		return errors.Join(err, cl.file.Close())
	}
	c.server.clients, c.sinks = append(c.server.clients, cl), append(c.sinks, cl.store)
	for _, p := range c.processes {
		p.addMemoryInUse(boottime.Now())
	}
	c.switches.setClients(c.switches.clients | cl.domains)
	return nil
}

// isQuietSince reports whether all that began before a time has ended, or has had long enough.
func (c *collector) isQuietSince(time int64) bool {
	waited := boottime.Now() - time
	for _, p := range c.processes {
		if waited < int64(workPatience) && p.oldestFlight(time+clockTolerance) < time+clockTolerance {
			return false
		}
		for _, t := range p.threads {
			if f, start, _ := t.callInProgress(); f != nil && waited < int64(callPatience) && p.hostTime(start) < time+clockTolerance {
				return false
			}
		}
	}
	return true
}

func (c *collector) release(cl *client, continued bool) error {
	c.flush()
	c.sinks = slices.DeleteFunc(c.sinks, func(s sink) bool { return s == cl.store })
	c.server.clients = slices.DeleteFunc(c.server.clients, func(other *client) bool { return other == cl })
	return errors.Join(c.conclude(cl.store, continued), cl.file.Close())
}

func (c *collector) dumpTo(file *os.File) error {
	err := errors.New("the program keeps no past: start it with roclens record --last TIME, or record it now with roclens attach")
	if c.last != nil {
		err = c.dump(file)
	}
	return errors.Join(err, file.Close())
}

// close ends the clients' traces as the program ended.
func (s *server) close(ending trace.Ending) {
	s.Close()
	for _, cl := range s.clients {
		_, err := cl.store.close(ending)
		cl.Answer(errors.Join(err, cl.file.Close()), true)
	}
}
