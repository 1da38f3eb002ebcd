package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/reseed/reseed/envs"
)

// A story has its request and the simulator's replies written beforehand, since the clients share the server's cores.
type story struct {
	prompt            string
	request, expected []byte
	steps             []step
}

type step struct{ body, state []byte }

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // the values come from a simulator
	}
	return data
}

func newStory(episode envs.Episode) (s story) {
	var texts []string
	for _, told := range episode.Steps {
		texts = append(texts, told.Text)
		s.steps = append(s.steps, step{encode(map[string]string{"text": told.Text}), encode(told.State)})
	}
	s.prompt = strings.Join(texts, " ")
	s.request = request("POST /v1/predict", encode(envs.Episode{ID: episode.ID, Prompt: s.prompt}))
	s.expected = fmt.Appendf(nil, `{"id":%s,"answer":%s,"state":%s,`, episode.ID, encode(episode.Answer), s.steps[len(s.steps)-1].state)
	return s
}

func request(route string, body []byte) []byte {
	return fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", route, len(body), body)
}

// A client has one connection, and never repeats a request: one that fails counts as dropped.
type client struct {
	*load
	conn   net.Conn
	reader *bufio.Reader
	reply  bytes.Buffer
}

func (c *client) predict(s *story) { c.expect(s.request, s.expected) }

func (c *client) tell(s *story) {
	var begun struct{ Session string }
	if !c.expect(request("POST /v1/sessions", nil), []byte(`"steps":0,`)) || json.Unmarshal(c.reply.Bytes(), &begun) != nil {
		return
	}
	at := "/v1/sessions/" + begun.Session
	for i, step := range s.steps {
		c.expect(request("POST "+at+"/observe", step.body), fmt.Appendf(nil, `"steps":%d,"state":%s,`, i+1, step.state))
	}
	c.expect(request("DELETE "+at, nil), []byte("{}"))
}

func (c *client) expect(request, part []byte) bool {
	c.requests.Add(1)
	err := c.exchange(request)
	if err != nil {
		c.dropped.Add(1)
		c.hangUp()
		time.Sleep(10 * time.Millisecond) // the server may be gone
	} else if !bytes.Contains(c.reply.Bytes(), part) {
		c.wrong.Add(1)
		err = fmt.Errorf("%s\nwas answered with %swhich lacks %s", request, &c.reply, part)
	}
	if err != nil {
		c.first.CompareAndSwap(nil, new(err))
	}
	return err == nil
}

func (c *client) exchange(request []byte) (err error) {
	if c.conn == nil {
		if c.conn, err = net.Dial("tcp", c.address); err != nil {
			return err
		}
		c.reader = bufio.NewReader(c.conn)
	}
	if err := c.conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	if _, err := c.conn.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	c.reply.Reset()
	if _, err = c.reply.ReadFrom(response.Body); err == nil && response.StatusCode >= 300 {
		return fmt.Errorf("%s: %s", response.Status, &c.reply)
	}
	return err
}

func (c *client) hangUp() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// scrape returns the server's metrics that have no labels.
func scrape(address string) (map[string]float64, error) {
	response, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	metrics := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			metrics[fields[0]], _ = strconv.ParseFloat(fields[1], 64)
		}
	}
	return metrics, err
}
