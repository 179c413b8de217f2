package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Client asks a recorder for traces.
type Client struct {
	conn    *net.UnixConn
	answers chan answer
	// Ended is closed when the program has ended, or its recorder.
	Ended chan struct{}
}

// ErrEnded says that the program ended before the request.
var ErrEnded = errors.New("the program has ended")

// Dial finds the recorder of a process, or of the nearest of its descendants that has one.
func Dial(pid int) (*Client, error) {
	if err := unix.Kill(pid, 0); pid <= 0 || errors.Is(err, unix.ESRCH) {
		return nil, fmt.Errorf("there is no process %d", pid)
	}
	inodes, err := probesOf(pid)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("process %d is closed to you: %w", pid, errOtherUser)
	}
	if len(inodes) > 1 {
		return nil, fmt.Errorf("process %d has started %d separate recordings: name a process of the one that you want", pid, len(inodes))
	}
	var conn *net.UnixConn
	if len(inodes) == 1 {
		conn, _ = net.DialUnix("unixpacket", nil, address(inodes[0]))
	}
	if conn == nil {
		return nil, fmt.Errorf("process %d was not started dormant: start it with roclens record --dormant -- PROGRAM, or with --last TIME to keep its past", pid)
	}
	if err := checkPeer(conn); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("process %d is another user's: %w", pid, err)
	}
	c := &Client{conn, make(chan answer, 2), make(chan struct{})}
	go c.read()
	return c, nil
}

// probesOf lets users name the roclens that they started, or a script around it.
func probesOf(pid int) (inodes []uint64, err error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	for line := range strings.Lines(string(maps)) {
		if fields := strings.Fields(line); len(fields) > 5 && fields[5] == "/memfd:"+ProbeName {
			inode, err := strconv.ParseUint(fields[4], 10, 64)
			return []uint64{inode}, err
		}
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // they may end at any time
		for _, child := range strings.Fields(string(children)) {
			childPID, _ := strconv.Atoi(child)
			theirs, _ := probesOf(childPID)
			inodes = append(inodes, theirs...)
		}
	}
	slices.Sort(inodes)
	return slices.Compact(inodes), err
}

func (c *Client) read() {
	defer close(c.Ended)
	defer close(c.answers)
	data := make([]byte, maxMessageBytes)
	for {
		var a answer
		if n, err := c.conn.Read(data); err != nil || json.Unmarshal(data[:n], &a) != nil {
			return
		}
		if c.answers <- a; a.Ended {
			return
		}
	}
}

// Ask waits for the recorder's answer. After a Stop, the trace is whole even if the program has ended.
func (c *Client) Ask(action Action, domains string, file *os.File) error {
	var rights []byte
	if file != nil {
		if !isRegular(file) {
			return errors.New("the trace must go to a regular file, so that the program never waits for a reader")
		}
		rights = unix.UnixRights(int(file.Fd()))
	}
	data, _ := json.Marshal(request{action, domains}) // any request can be encoded
	_, _, _ = c.conn.WriteMsgUnix(data, rights, nil)  // if the recorder has gone, the answer says so
	a, answered := <-c.answers
	switch {
	case a.Error != "":
		return errors.New(a.Error)
	case !answered || a.Ended && action != Stop:
		return ErrEnded
	}
	return nil
}
