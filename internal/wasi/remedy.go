package wasi

import "bytes"

const forPreview1 = ", and give that module to `pfxgen build --module`, which answers WASI inside the sandbox"

// makers lists the tools that make components, each with text that it leaves in them. One
// that is written in another's language comes before it.
var makers = []struct{ mark, remedy string }{
	{"componentize_qjs", "give `jco componentize` the flag `--backend-qjs-stub-wasi`, or `componentize-qjs` the flag `--stub-wasi`"},
	{"componentize-py", "give `componentize-py componentize` the flag `--stub-wasi`"},
	{"ComponentizeJS", "give `jco componentize` the flag `--disable all`"},
	{"TinyGo", "compile it with `tinygo build -target=wasip1 -buildmode=c-shared`" + forPreview1},
	{"/rustc/", "compile it with `cargo build --target wasm32-wasip1`" + forPreview1},
}

// Remedy tells the author of a component that imports WASI 0.2 how to make one that does not.
func Remedy(component []byte) string {
	for _, maker := range makers {
		if bytes.Contains(component, []byte(maker.mark)) {
			return maker.remedy
		}
	}
	return "have the tool that made it stub WASI, or compile it for wasip1" + forPreview1
}
