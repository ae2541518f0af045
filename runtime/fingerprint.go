package runtime

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
)

// A Fingerprint is a SHA-256 that identifies a package or a set. It prints, and
// is stored in JSON or TOML, as hex.
type Fingerprint [sha256.Size]byte

func (f Fingerprint) String() string { return hex.EncodeToString(f[:]) }

// Format prints the hex for %x as well as for %s and %v.
func (f Fingerprint) Format(s fmt.State, verb rune) {
	if verb == 'x' || verb == 'X' {
		fmt.Fprintf(s, fmt.FormatString(s, verb), f[:])
		return
	}
	fmt.Fprintf(s, fmt.FormatString(s, verb), f.String())
}

// MarshalText returns the hex.
func (f Fingerprint) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads the hex.
func (f *Fingerprint) UnmarshalText(text []byte) error {
	b, err := hex.DecodeString(string(text))
	if err != nil || len(b) != len(f) {
		return fmt.Errorf("a fingerprint is %d hex digits, which %.80q is not", 2*len(f), text)
	}
	copy(f[:], b)
	return nil
}

// A digest builds a Fingerprint.
type digest struct{ hash hash.Hash }

func newDigest(domain string) digest {
	d := digest{sha256.New()}
	d.hash.Write([]byte(domain + "\x00"))
	return d
}

func (d digest) number(n int64) { d.hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(n))) }

func (d digest) sized(b []byte) {
	d.number(int64(len(b)))
	d.hash.Write(b)
}

func (d digest) fingerprint(f Fingerprint) { d.hash.Write(f[:]) }

func (d digest) sum() Fingerprint { return Fingerprint(d.hash.Sum(nil)) }
