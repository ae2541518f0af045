// Web builds the game for browsers and serves it to this machine. Run it as `go run ./web`.
package main

import (
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"strings"
)

func main() {
	address := flag.String("serve", "127.0.0.1:8080", "serve web/site at this `address`")
	flag.Parse()
	goCommand(nil, "generate", "./src/storm")
	goCommand([]string{"GOOS=js", "GOARCH=wasm"}, "build", "-o", "web/site/game.wasm", ".")
	for _, name := range []string{"web/index.html", "../../runtime/pfx.js", goCommand(nil, "env", "GOROOT") + "/lib/wasm/wasm_exec.js"} {
		must(name, os.WriteFile("web/site/"+path.Base(name), must(os.ReadFile(name)), 0o666))
	}
	listener := must(net.Listen("tcp", *address))
	log.Printf("the game is at http://%s/", listener.Addr())
	log.Fatal(http.Serve(listener, http.FileServer(http.Dir("web/site"))))
}

func goCommand(env []string, args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	return strings.TrimSpace(string(must(cmd.Output())))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
