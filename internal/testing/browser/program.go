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

// scripts are the paths of what a page loads before the program.
type scripts struct{ wasmExec, pfx string }

var findScripts = sync.OnceValues(func() (scripts, error) {
	goRoot, goErr := exec.Command("go", "env", "GOROOT").Output()
	pfxRoot, pfxErr := exec.Command("go", "list", "-m", "-f={{.Dir}}", "github.com/pfx-mod/pfx").Output()
	return scripts{
		filepath.Join(strings.TrimSpace(string(goRoot)), "lib", "wasm", "wasm_exec.js"),
		filepath.Join(strings.TrimSpace(string(pfxRoot)), "runtime", "pfx.js"),
	}, errors.Join(goErr, pfxErr)
})

var (
	//go:embed node.js
	launcher string
	//go:embed page.html
	page []byte
)

// A Program is a Go program that was built for js/wasm, and how to run it.
type Program struct {
	Wasm  string // its path
	Args  []string
	Env   []string // as NAME=value. It has no others
	Stdin string
	// Dir is its working folder under Node. In a browser every file call fails.
	Dir string
	// Stock runs it with Go's wasm_exec.js alone, and not pfx.js too.
	Stock bool
	// Strict gives its page, once the program has loaded, a Content Security Policy that forbids compiling more.
	Strict bool
}

// Run runs the program with its standard output and error going to out. The error is nil if it exits with 0.
func (p Program) Run(ctx context.Context, in Name, out io.Writer) error {
	s, err := findScripts()
	if err != nil {
		return err
	}
	if in == Node {
		if p.Stock {
			s.pfx = ""
		}
		cmd := exec.CommandContext(ctx, string(Node), append([]string{"--eval", launcher, "--", s.wasmExec, s.pfx, p.Wasm}, p.Args...)...)
		cmd.Dir, cmd.Env = p.Dir, append([]string{}, p.Env...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(p.Stdin), out, out
		return cmd.Run()
	}

	exited := make(chan string, 1)
	server := httptest.NewServer(p.handler(s, out, exited))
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

func (p Program) handler(s scripts, out io.Writer, exited chan<- string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		// Only an isolated page has a clock that is fine enough for a benchmark's short turns.
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
		_, _ = w.Write(page)
	})
	for name, path := range map[string]string{"wasm_exec.js": s.wasmExec, "pfx.js": s.pfx, "main.wasm": p.Wasm} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
	}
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
