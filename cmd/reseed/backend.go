package main

import "github.com/reseed/reseed/internal/backend"

func (c *computeFlags) backendOptions() backend.Options {
	return backend.Options{Device: c.device, Library: c.library, XLAPlugin: c.xlaPlugin, Threads: c.threads}
}
