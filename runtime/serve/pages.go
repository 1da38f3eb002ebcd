package serve

import (
	"embed"
	"net/http"
)

//go:embed openapi.yaml playground
var pages embed.FS

// addPages serves the files that hold nothing of the models, and so need no token.
func addPages(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, pages, "playground/index.html")
	})
	mux.Handle("GET /playground/{file}", http.FileServerFS(pages))
	mux.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8") // which a browser shows, and tools accept
		http.ServeFileFS(w, r, pages, "openapi.yaml")
	})
}
