package backtrace

import (
	"strings"
	"testing"
)

// The symbols are from modules that rustc built.
var symbols = map[string]string{
	"_ZN4core3fmt5Write10write_char17h2fadfc62ac31ecabE":                                           "core::fmt::Write::write_char",
	"_ZN44_$LT$$RF$T$u20$as$u20$core..fmt..Display$GT$3fmt17h87bc1d73def7c0a8E":                    "<&T as core::fmt::Display>::fmt",
	"_ZN5hello7console11_initialize28_$u7b$$u7b$closure$u7d$$u7d$17h4b03ee9ae2530c8aE.llvm.123456": "hello::console::_initialize::{{closure}}",

	"_RNvNtCs3O6bguQwcd4_4core9panicking9panic_fmt":                                                            "core::panicking::panic_fmt",
	"_RNvCsGIExRX8pES_7___rustc14___rust_dealloc":                                                              "__rustc::__rust_dealloc",
	"_RNvXs1i_NtCs3O6bguQwcd4_4core3fmtReNtB6_7Display3fmtB8_":                                                 "<&str as core::fmt::Display>::fmt",
	"_RNvMsa_NtCs3O6bguQwcd4_4core3fmtNtB5_9Formatter3pad":                                                     "core::fmt::Formatter::pad",
	"_RNCNvNtCsljiztaTWNn0_3std9panicking13panic_handler0B5_":                                                  "std::panicking::panic_handler::{{closure}}",
	"_RNvMs0_NtCsjS594RgRNR8_8dlmalloc8dlmallocINtB5_8DlmallocNtNtB7_3sys6SystemE4freeCsljiztaTWNn0_3std":      "dlmalloc::dlmalloc::Dlmalloc::free",
	"_RNvYNtNtCs8qIlIohfSgY_5alloc6string6StringNtNtCs3O6bguQwcd4_4core3fmt5Write9write_fmtCsljiztaTWNn0_3std": "<alloc::string::String as core::fmt::Write>::write_fmt",
	"_RINvNtCs3O6bguQwcd4_4core3ptr13drop_in_placeNtNtCs8qIlIohfSgY_5alloc6string6StringECsljiztaTWNn0_3std":   "core::ptr::drop_in_place",
}

func TestDemangle(t *testing.T) {
	for symbol, want := range symbols {
		if got := demangle(symbol); got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
	for typ, want := range map[string]string{
		"TAhj4_SbE":           "([u8; _], [bool])",
		"FG_UKCRL0_eEz":       "fn(&str) -> !",
		"QDNtC1a1Tp4ItemmEL_": "&mut dyn a::T",
		"INtC1a1SL_Kb1_KpE":   "a::S",
	} {
		if got := demangle("_RNvMC1a" + typ + "1f"); got != want+"::f" {
			t.Errorf("%s: got %s, want %s::f", typ, got, want)
		}
	}
}

func TestOtherNamesAreKept(t *testing.T) {
	for _, name := range []string{
		"", "main.main", "_R", "_ZN", "_ZN3foo3barEv", "_Reset", "_RNvC99a1f",
		"_RB_", // refers to itself
		"_RNvMC1aTB5_B5_B5_E1f",
		"_R" + strings.Repeat("Nv", 1000),
		"_RNvMC1a" + strings.Repeat("R", 1000) + "e1f", // well-formed, but too deep
	} {
		if got := demangle(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func FuzzDemangle(f *testing.F) {
	for symbol := range symbols {
		f.Add(symbol)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		if got := demangle(symbol); len(got) > max(len(symbol), 32*maxSymbol) {
			t.Errorf("%d bytes became %d", len(symbol), len(got))
		}
	})
}
