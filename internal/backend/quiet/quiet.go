// Package quiet keeps go-xla from logging an error, as every command starts, where there is no home folder or no
// /etc/ld.so.conf, as in many services and containers. It reads them to search for plugins, which we name by path.
//
// Go initialises this package before go-xla's, because it imports only os and sorts before klog, which go-xla needs.
package quiet

import "os"

func init() {
	const searchPath = "PJRT_PLUGIN_LIBRARY_PATH"
	_, err := os.Stat("/etc/ld.so.conf")
	if _, set := os.LookupEnv(searchPath); !set && (err != nil || os.Getenv("HOME") == "") {
		_ = os.Setenv(searchPath, "")
	}
}
