package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Go runs the go command for js/wasm in a folder, as in Go(ctx, ".", "build", "-o", wasm).
func Go(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return nil
}

// support returns the folder of Go's own wasm_exec.js.
var support = sync.OnceValues(func() (string, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	return filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm"), err
})

// A Program is a Go program that was built for js/wasm, and how to run it.
type Program struct {
	Wasm  string // its path
	Args  []string
	Env   []string // as NAME=value. It has no others
	Stdin string
	// Dir is its working folder under Node. In a browser every file call fails.
	Dir string
	// Strict gives its page, once the program has loaded, a Content Security Policy that forbids compiling more.
	Strict bool
}

// Run runs the program with its standard output and error going to out. The error is nil if it exits with 0.
func (p Program) Run(ctx context.Context, in Name, out io.Writer) error {
	dir, err := support()
	if err != nil {
		return err
	}
	if in == Node {
		cmd := exec.CommandContext(ctx, string(Node), append([]string{filepath.Join(dir, "wasm_exec_node.js"), p.Wasm}, p.Args...)...)
		cmd.Dir, cmd.Env = p.Dir, append([]string{}, p.Env...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(p.Stdin), out, out
		return cmd.Run()
	}

	exited := make(chan string, 1)
	server := httptest.NewServer(p.handler(dir, out, exited))
	defer server.Close()
	w, err := Open(ctx, in, server.URL)
	if err != nil {
		return err
	}
	select {
	case status := <-exited:
		if status != "0" {
			err = fmt.Errorf("exit status %s", status)
		}
	case <-w.done:
		err = errors.Join(ctx.Err(), w.err)
	}
	return errors.Join(err, w.Close())
}

//go:embed page.html
var page []byte

func (p Program) handler(support string, out io.Writer, exited chan<- string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	mux.Handle("GET /wasm_exec.js", http.FileServer(http.Dir(support)))
	mux.HandleFunc("GET /main.wasm", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, p.Wasm) })
	mux.HandleFunc("GET /program", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(p) })
	var writing sync.Mutex
	mux.HandleFunc("POST /output", func(_ http.ResponseWriter, r *http.Request) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = io.Copy(out, r.Body) // whoever reads out sees what is missing
	})
	mux.HandleFunc("POST /exit", func(_ http.ResponseWriter, r *http.Request) {
		status, _ := io.ReadAll(r.Body) // anything but "0" is a failure
		select {
		case exited <- string(status):
		default:
		}
	})
	return mux
}
