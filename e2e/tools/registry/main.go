// Registry serves container images from memory, on a sandbox's hub. The library's own command listens only on loopback.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
)

func main() {
	address := flag.String("address", "", "host and port to listen on")
	flag.Parse()
	server := &http.Server{Addr: *address, Handler: registry.New(), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
