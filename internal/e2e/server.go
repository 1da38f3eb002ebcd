// Package e2e tests the built program as its users meet it: installed, served, in a browser and from other languages.
package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// A Server is a running "reseed serve".
type Server struct {
	Address string
	process *exec.Cmd
}

// Serve starts a server on a free port of loopback, and returns once it listens.
func Serve(binary string, args ...string) (*Server, error) {
	s := &Server{process: exec.Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	pipe, err := s.process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	log := bufio.NewReader(pipe)
	line, _ := log.ReadString('\n')
	_, address, listening := strings.Cut(strings.TrimSpace(line), " at http://")
	if s.Address = address; !listening {
		s.Kill()
		return nil, fmt.Errorf("the server did not start: %s", line)
	}
	go io.Copy(os.Stderr, log)
	return s, nil
}

// Stop sends SIGTERM, and fails unless the server then exits with status 0.
func (s *Server) Stop() error {
	if err := s.process.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return s.process.Wait()
}

// Kill ends the server if it still runs.
func (s *Server) Kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}
